import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import coremltools
import numpy as np
import pytest
from coremltools.converters.mil.frontend.milproto.load import load

import hstsdk
from hstsdk.cli.output import print_export_result
from hstsdk.inference.runtimes import coreml, coreml_interpreter
from tests.support import read_directory_tree, run_python


def load_operations(package):
    parts = package / "Data/com.apple.CoreML"
    spec = coremltools.utils.load_spec(str(parts / "model.mlmodel"))
    program = load(spec, spec.specificationVersion, str(parts / "weights"))
    return program.functions["main"].operations


def test_only_linear_weights_are_int8_and_nothing_is_float16(models):
    operations = load_operations(models["mlpackage"])
    layers = [operation for operation in operations if operation.op_type == "linear"]
    quantized = [operation for operation in operations if operation.op_type.startswith("constexpr")]
    assert len(layers) == 5
    assert {layer.weight.op for layer in layers} == set(quantized)
    assert all(weights.quantized_data.val.dtype == np.int8 for weights in quantized)
    assert not any("fp16" in str(output) for item in operations for output in item.outputs)


def test_tracking_inputs_are_optional(models):
    inputs = coremltools.utils.load_spec(str(models["mlpackage"])).description.input
    assert {item.name for item in inputs if not item.type.isOptional} == {"rssi", "unknown"}


def test_manifest_is_in_metadata(models):
    package = coremltools.models.MLModel(str(models["mlpackage"]), skip_model_load=True)
    embedded = json.loads(package.user_defined_metadata["hstsdk_manifest"])
    stored = json.loads((models["directory"] / "manifest.json").read_text())
    assert embedded | {"sha256": ""} == stored | {"sha256": ""}


def test_macos_runtime_calls_predict_and_reports_its_failure(models, demo_scans, monkeypatch):
    interpreter = coreml_interpreter.load_package(models["mlpackage"])
    manifest = hstsdk.Localizer.load(models["mlpackage"]).manifest

    def predict(model, inputs):
        assert model.compute_unit == coremltools.ComputeUnit.CPU_ONLY
        rows = [inputs[name] for name in ("rssi", "unknown", "last_state", "gap") if name in inputs]
        return {"answer": np.array([interpreter(*rows[:2])])} | (
            {"next_state": np.array([interpreter.track(*rows)])} if rows[2:] else {}
        )

    monkeypatch.setattr(coremltools.models.MLModel, "predict", predict)
    through_predict = hstsdk.Localizer(manifest, coreml.load_package(models["mlpackage"]))
    expected = hstsdk.Localizer(manifest, interpreter).estimate(demo_scans[0])
    assert expected.position
    assert through_predict.estimate(demo_scans[0]) == expected
    assert through_predict.tracker().update(demo_scans[0], 0) == expected

    monkeypatch.setattr(coremltools.models.MLModel, "predict", lambda *_: 1 / 0)
    with pytest.raises(hstsdk.ModelError, match="Core ML cannot run it"):
        coreml.load_package(models["mlpackage"])


def test_export_reports_iphone_transmitter_coverage(demo, train_fast_model, tmp_path, capsys):
    assert "only 40 iBeacons of this model's 88" in demo.get_run("ios").stdout
    manifest = hstsdk.Localizer.load(demo["directory"]).manifest
    beacon_summary = manifest.held_out_beacons
    assert beacon_summary.mean_error > manifest.held_out.mean_error
    assert f"From beacons alone, on {beacon_summary.scans} scans" in demo.get_run("ios").stdout
    assert f"mean error {beacon_summary.mean_error:.2f} m" in demo.get_run("ios").stdout
    assert "iPhone" not in demo.get_run("android").stdout
    train_fast_model(tmp_path / "wifi")
    print_export_result(hstsdk.export(tmp_path / "wifi", "ios", tmp_path))
    assert "An iPhone will have no live input for this model" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command", ["export model --target ios -o new", "locate out/model.mlpackage -"]
)
@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("coremltools", "coremltools is not installed"),
        ("coremltools.libmilstoragepython", "coremltools installation is broken"),
        ("coremltools.libmodelpackage", "coremltools installation is broken"),
        ("google.protobuf", "coremltools installation is broken"),
    ],
)
def test_missing_or_broken_coremltools_is_named(demo, command, module, message):
    script = f"import sys; sys.modules[{module!r}] = None; import hstsdk.__main__"
    run = run_python("-c", script, *command.split(), cwd=demo["mlpackage"].parents[1], input="")
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert message in run.stderr
    assert not (demo.directory / "new").exists()


@pytest.mark.parametrize("error", [RuntimeError, NotImplementedError, AttributeError])
def test_conversion_failure_is_not_reported_as_a_full_disk(models, tmp_path, monkeypatch, error):
    monkeypatch.setattr(coremltools, "convert", Mock(side_effect=error("unsupported op")))
    with pytest.raises(hstsdk.ModelError, match=r"could not convert .*unsupported op") as raised:
        hstsdk.export(models["directory"], "ios", tmp_path)
    assert "full" not in str(raised.value)


def test_package_replacement_is_atomic(models, train_fast_model, tmp_path, monkeypatch):
    train_fast_model(tmp_path / "model")
    package = shutil.copytree(models["mlpackage"], tmp_path / "out/model.mlpackage")
    before = read_directory_tree(package.parent)

    def rename_or_interrupt(source, target, rename=Path.rename):
        if source.parent.name == "new":
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(
            "hstsdk.utils.atomic_io._swap_directories", lambda *_: False
        )  # As on a network drive.
        patch.setattr(Path, "rename", rename_or_interrupt)
        with pytest.raises(KeyboardInterrupt):
            hstsdk.export(tmp_path / "model", "ios", package.parent)
    assert read_directory_tree(package.parent) == before

    hstsdk.export(tmp_path / "model", "ios", package.parent)
    assert read_directory_tree(package.parent).keys() == before.keys()
    assert hstsdk.Localizer.load(package).manifest.architecture == "quick"
