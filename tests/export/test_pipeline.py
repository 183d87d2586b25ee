import json
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import onnx
import pytest
import torch

import hstsdk
from hstsdk import ModelError
from hstsdk.tracking.imm_filter import TrackingFilter
from tests.support import read_directory_tree, read_model_bytes


@pytest.mark.parametrize("model_format", ["pte", "mlpackage", "onnx"])
def test_export_is_smaller_and_as_accurate_as_float_model(models, model_format):
    original, exported = (
        hstsdk.evaluate(models[item], "demo") for item in ("directory", model_format)
    )
    assert exported.mean_error == pytest.approx(original.mean_error, abs=0.1)
    assert exported.mean_error < 3
    assert exported.floor_hit > 0.98
    assert exported.refused < 0.02 * exported.scans
    assert len(read_model_bytes(models[model_format])) < 0.5 * len(
        read_model_bytes(models["directory"])
    )


@pytest.mark.filterwarnings("ignore")
def test_manifest_is_readable_through_each_runtime_api(models):
    from executorch.runtime import Runtime

    program = Runtime.get().load_program(models["pte"])
    from_pte = program.load_method("hstsdk_manifest").execute([])[0]
    from_onnx = {item.key: item.value for item in onnx.load(models["onnx"]).metadata_props}
    stored = json.loads((models["directory"] / "manifest.json").read_text())
    for text in (from_pte, from_onnx["hstsdk_manifest"]):
        assert json.loads(text) | {"sha256": ""} == stored | {"sha256": ""}
    assert b"XnnpackBackend" in models["pte"].read_bytes()


@pytest.mark.parametrize("model_format", ["pte", "mlpackage", "onnx"])
def test_export_contains_no_local_paths(models, model_format):
    content = read_model_bytes(models[model_format])
    for path in (
        Path(hstsdk.__file__).parent,
        Path(torch.__file__).parent,
        models[model_format].parent,
    ):
        assert str(path).encode() not in content


@pytest.fixture
def disable_retries(monkeypatch):
    """Retries with float layers cannot correct a corrupted graph, and item takes seconds."""
    monkeypatch.setattr("hstsdk_export.pipeline.propose_float_layers", lambda *_: [()])


@pytest.mark.usefixtures("disable_retries")
@pytest.mark.parametrize(
    "corrupt_network",
    [
        lambda network: network.blocks["place_head"].weight.zero_(),
        lambda network: network.site.place_xy.add_(1),
        lambda network: network.radius_scale.mul_(2),
    ],
    ids=["weights", "coordinates", "radius"],
)
@pytest.mark.parametrize(
    ("target", "backend"), [("android", "executorch"), ("ios", "coreml"), ("onnx", "onnx")]
)
def test_parity_failure_leaves_output_unchanged(
    models, output_directory, monkeypatch, corrupt_network, target, backend
):
    module = import_module(f"hstsdk_export.backends.{backend}")

    def convert_corrupted(modules, *rest, convert=module.convert_model):
        corrupted = deepcopy(modules.network)
        corrupt_network(corrupted)
        return convert(modules._replace(network=corrupted), *rest)

    monkeypatch.setattr(module, "convert_model", convert_corrupted)
    before = read_directory_tree(output_directory)
    with pytest.raises(ModelError, match="disagrees with the float model"):
        hstsdk.export(models["directory"], target, output_directory)
    assert read_directory_tree(output_directory) == before


@pytest.mark.usefixtures("disable_retries")
def test_tracker_parity_failure_raises(models, tmp_path, monkeypatch):
    module = import_module("hstsdk_export.backends.onnx")

    def convert_corrupted(modules, *rest, convert=module.convert_model):
        return convert(modules._replace(tracking_filter=TrackingFilter(0.05)), *rest)

    monkeypatch.setattr(module, "convert_model", convert_corrupted)
    with pytest.raises(ModelError, match=r"disagrees.* track \d?\d\."):
        hstsdk.export(models["directory"], "onnx", tmp_path)


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("onnx", "model.onnx"),
        ("ios", "model.mlpackage"),
        ("ios", "model.mlpackage/notes.txt"),
        ("ios", "model.mlpackage/Data/com.apple.CoreML/model.mlmodel"),
    ],
)
def test_foreign_file_is_not_replaced(models, tmp_path, target, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(b"someone's own model")
    before = read_directory_tree(tmp_path)
    with pytest.raises(ModelError, match="not replaced"):
        hstsdk.export(models["directory"], target, tmp_path)
    assert read_directory_tree(tmp_path) == before
