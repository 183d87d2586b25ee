"""Models that releases wrote must keep their outputs. Never regenerate one to suit a change."""

import json
from dataclasses import asdict, replace
from functools import partial

import pytest
from safetensors.torch import load, load_file, save

import hstsdk
from hstsdk import Localizer, ModelError
from hstsdk.architectures import ARCHITECTURES
from hstsdk.architectures.hst_lite import create_hst_lite
from hstsdk.architectures.hst_lite.config import DEFAULT_CONFIG
from hstsdk.architectures.hst_lite.presets import PRESETS
from hstsdk.artifacts.model_directory import read_model_directory, write_model_directory
from tests.support import GOLDEN_DIRECTORY, create_short_hst_lite

GOLDEN_MODELS = {
    "hst-lite-1": ["model", "model.pte"],
    "hst-lite-2": ["model", "model.pte"],
    "hst-lite-3": ["model", "model.pte", "model.onnx", "model.mlpackage"],
    "hst-lite-3-zoned": ["model", "model.pte"],
    "linked-dnn": ["model"],
    "simo-dnn": ["model"],
    "linked-cnn": ["model"],
    "cnnloc": ["model"],
}
# In metres. On another processor, an int8 activation may round to the adjacent value.
FLOAT_TOLERANCE, INT8_TOLERANCE = 0.002, 0.05
DEGREES_PER_METRE = 1.2e-5
CONFIG_CHANGES = [
    ("target_weight_count", 720_000),
    ("min_width", 192),
    ("zoned_target_weight_count", 600_000),
    ("max_signal_power", 5.0),
    ("candidate_count", 8),
    ("median_softening", 6.0),
    ("max_width", 256),
    ("floor_vote_weight", 1.0),
    ("rssi_range_db", 100.0),
    ("cube_gain", 3.0),
    ("relative_scale_db", 10.0),
    ("floor_width", 48),
    ("median_iteration_count", 2),
    ("spread_softening", 0.5),
    ("max_unknown_excess", 0),
    ("sparse_scan_max_unknown_excess", 0),
]


def change_config(config, key, value):
    if hasattr(config, key):
        return replace(config, **{key: value})
    return replace(config, hidden_width=replace(config.hidden_width, **{key: value}))


def compute_outputs(model, steps, output_name):
    localizer = Localizer.load(model, detect_outside=not output_name.endswith("without_rejection"))
    if output_name.startswith("estimates"):
        return [asdict(localizer.estimate(step["scan"])) for step in steps]
    tracker = localizer.tracker()
    return [asdict(tracker.update(**step)) for step in steps]


def approximate_estimate(estimate, tolerance):
    if not (position := estimate["position"]):
        return estimate
    tolerances = dict.fromkeys(["x", "y", "accuracy", "floor_confidence"], tolerance)
    tolerances |= dict.fromkeys(["latitude", "longitude"], tolerance * DEGREES_PER_METRE)
    numbers = {key: pytest.approx(position[key], abs=limit) for key, limit in tolerances.items()}
    return estimate | {"position": position | numbers}


def assert_golden_outputs(directory, model_name="model", model=None):
    """Compare `model`, by default the archived one, with every recording for `model_name`."""
    steps = json.loads((directory / "scans.json").read_text())
    tolerance = FLOAT_TOLERANCE if model_name == "model" else INT8_TOLERANCE
    recordings = [json.loads(path.read_text()) for path in directory.glob("expected-*.json")]
    assert recordings
    for recording in recordings:
        for output_name, expected in recording[model_name].items():
            actual = compute_outputs(model or directory / model_name, steps, output_name)
            assert actual == [approximate_estimate(estimate, tolerance) for estimate in expected]


def store_with_config(source, destination, config):
    manifest, weights = read_model_directory(source)
    write_model_directory(
        destination, replace(manifest, config=config), partial(save, load(weights))
    )
    return destination


@pytest.mark.parametrize(
    ("archive", "model_name"),
    [
        pytest.param(archive, name, marks=[] if name == "model" else pytest.mark.slow)
        for archive, names in GOLDEN_MODELS.items()
        for name in names
    ],
)
def test_golden_model_gives_recorded_outputs(extract_golden, archive, model_name):
    assert_golden_outputs(extract_golden(archive), model_name)


def test_archives_cover_every_architecture_in_5_megabytes():
    sizes = {path.name: path.stat().st_size for path in GOLDEN_DIRECTORY.glob("*.tar.xz")}
    assert sizes.keys() == {f"{name}.tar.xz" for name in GOLDEN_MODELS}
    assert sum(sizes.values()) < 5_000_000
    assert ARCHITECTURES.keys() - GOLDEN_MODELS.keys() == {"hst-lite"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("archive", "target"),
    [("hst-lite-1", "android"), ("hst-lite-2", "ios"), ("hst-lite-3-zoned", "onnx")],
)
def test_golden_directory_can_be_exported(extract_golden, tmp_path, archive, target):
    result = hstsdk.export(extract_golden(archive) / "model", target, tmp_path)
    assert result.parity.median_shift_m < 0.05
    assert result.manifest.tracker_state > 0


@pytest.mark.parametrize(
    ("key", "value"),
    # These widths are below the maximum. test_checkpoint.py has models that reach it.
    [change for change in CONFIG_CHANGES if change[0] != "max_width"],
)
def test_golden_models_detect_an_edited_preset(extract_golden, monkeypatch, key, value):
    directory = extract_golden("hst-lite-3-zoned" if key.startswith("zoned") else "hst-lite-3")
    monkeypatch.setitem(PRESETS, 3, change_config(PRESETS[3], key, value))
    with pytest.raises((AssertionError, ModelError)):
        assert_golden_outputs(directory)


@pytest.mark.slow
@pytest.mark.parametrize("archive", ["hst-lite-2", "hst-lite-3", "hst-lite-3-zoned"])
def test_changed_defaults_leave_stored_models_unchanged(
    extract_golden, monkeypatch, tmp_path, archive
):
    directory, changed_config = extract_golden(archive), DEFAULT_CONFIG
    for key, value in CONFIG_CHANGES:
        changed_config = change_config(changed_config, key, value)
    monkeypatch.setitem(ARCHITECTURES, "hst-lite", create_hst_lite(changed_config))
    assert_golden_outputs(directory)

    # A stored config is independent of the presets too.
    config = asdict(replace(PRESETS[3], hidden_width=136 if "zoned" in archive else 160))
    model = store_with_config(directory / "model", tmp_path, config)
    for revision in PRESETS:
        monkeypatch.setitem(PRESETS, revision, changed_config)
    assert_golden_outputs(directory, model=model)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "value"), CONFIG_CHANGES)
def test_model_keeps_the_config_that_it_was_trained_with(corridor, tmp_path, key, value):
    config = change_config(DEFAULT_CONFIG, key, value)
    architecture = create_short_hst_lite(10, config)
    # Under a custom name, the declaration and not the manifest builds the network.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("hst-lite", "declared"):
            patch.setitem(ARCHITECTURES, name, architecture)
            hstsdk.train(corridor, tmp_path / name, arch=name)
        declared = Localizer.load(tmp_path / "declared")
    restored = Localizer.load(tmp_path / "hst-lite")

    weights = load_file(next((tmp_path / "hst-lite").glob("*.safetensors")))
    width = len(weights["stages.place.wide_encoder.layer.0.bias"])
    stored = json.loads((tmp_path / "hst-lite/manifest.json").read_text())["config"]
    assert stored == asdict(replace(config, hidden_width=width))
    scans = [*hstsdk.read_survey(corridor).scans(), {"ap0": -50, "other0": -50, "other1": -50}]
    assert list(map(restored.estimate, scans)) == list(map(declared.estimate, scans))


def test_changed_defaults_need_a_new_revision():
    """Release 0.1.0 ignores `config`, and would open a revision 3 directory with its preset."""
    assert ARCHITECTURES["hst-lite"].revision > 3 or PRESETS[3] == DEFAULT_CONFIG


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dropout": 0.1}, r"unknown keys \['dropout'\]"),
        ({"candidate_count": 0}, r">= 1.*candidate_count"),
        ({"cube_gain": "4"}, r"got `str`.*cube_gain"),
        ({"floor_vote_weight": ...}, "missing required field `floor_vote_weight`"),
    ],
)
def test_unsupported_config_raises_model_error(extract_golden, tmp_path, change, message):
    config = asdict(replace(PRESETS[3], hidden_width=160)) | change
    config = {key: value for key, value in config.items() if value is not ...}
    store_with_config(extract_golden("hst-lite-3") / "model", tmp_path, config)
    with pytest.raises(ModelError, match=f"{tmp_path}: unsupported config.*{message}"):
        Localizer.load(tmp_path)


def test_changed_declaration_raises_model_error(train_fast_model, tmp_path, monkeypatch):
    train_fast_model(tmp_path / "model")
    changed = create_hst_lite(replace(DEFAULT_CONFIG, candidate_count=8))
    monkeypatch.setitem(ARCHITECTURES, "quick", changed)
    with pytest.raises(ModelError, match=r"trained with candidate_count=64, .* now declares 8"):
        Localizer.load(tmp_path / "model")
