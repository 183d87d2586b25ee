"""Model directories in the stored layouts. Never edit one to suit a change: migrate instead."""

import hashlib
import json
from dataclasses import replace

import pytest
import safetensors.torch
import torch
from torch import nn

import hstsdk
from hstsdk import Localizer, ModelError
from hstsdk.architectures import ARCHITECTURES, Block, Site, Stage
from hstsdk.architectures.checkpoint import load_network, serialize_weights
from hstsdk.architectures.network import Network
from hstsdk.artifacts.model_directory import read_model_directory

SCAN = {"ap1": -50, "ap2": -70}


def make_sine_tensor(*shape, frequency):
    return (torch.arange(torch.Size(shape).numel()) * frequency).sin().reshape(shape)


def make_layer_tensors(shapes, frequency):
    return {
        f"stages.{layer}.{name}": tensor
        for layer, shape in shapes.items()
        for name, tensor in (
            ("weight", make_sine_tensor(*shape, frequency=frequency) / 3),
            ("bias", make_sine_tensor(shape[0], frequency=0.7) / 9),
        )
    }


def store_and_estimate(directory, tensors, **fields):
    tensors |= {
        "radius_scale": torch.tensor(2.0),
        "few_transmitters": torch.tensor(1.0),
        "site.place_xy": torch.tensor([[-4.0, 0], [4, 0], [0, 3]]),
        "site.place_floor": torch.tensor([0, 0, 1]),
        "site.spacing": torch.tensor(8.0),
    }
    weights = safetensors.torch.save(tensors)
    digest = hashlib.sha256(weights).hexdigest()
    (directory / f"weights-{digest[:16]}.safetensors").write_bytes(weights)
    manifest = {
        "format": "hstsdk",
        "format_version": 1,
        "sha256": digest,
        "architecture": "hst-lite",
        "transmitters": ["ap1", "ap2"],
        "floors": [
            {"building": "Main", "label": "G", "level": 0},
            {"building": "Main", "label": "F1", "level": 1},
        ],
        "origin": [100, 200],
        "georeference": {
            "latitude": [40, 0, 1e-5, 0, 0, 0],
            "longitude": [3, 2e-5, 0, 0, 0, 0],
            "metres_per_unit": 1,
        },
        "outside_threshold": 0.99,
        "held_out": None,
        "seed": 0,
        "simulated": True,
    }
    (directory / "manifest.json").write_text(json.dumps(manifest | fields))

    localizer = Localizer.load(directory)
    position = localizer.estimate(SCAN).position
    # These manifests have no tracker_state, and loading must add it.
    assert localizer.tracker().update(SCAN, 0).position.x == pytest.approx(position.x)
    return position


@pytest.mark.slow
def test_revision_1_loads(tmp_path):
    tensors = {}
    for stage, outputs in (("floor", 2), ("place", 3)):
        shapes = {"encoder.0": (160, 4), "encoder.1": (160,), "head": (outputs, 160)}
        tensors |= make_layer_tensors(
            {f"{stage}.{stage}_{name}": shape for name, shape in shapes.items()}, outputs
        )
    position = store_and_estimate(tmp_path, tensors)
    assert (position.building, position.floor, position.level) == ("Main", "G", 0)
    assert (position.x, position.y) == pytest.approx((98.914, 200), abs=1e-3)
    assert position.longitude == pytest.approx(3 + 2e-5 * (position.x - 100), abs=1e-9)
    assert (position.accuracy, position.floor_confidence) == pytest.approx((8.837, 0.663), abs=1e-3)
    exported = Localizer.load(hstsdk.export(tmp_path, "onnx", tmp_path / "out").path)
    assert exported.estimate(SCAN).position.x == pytest.approx(98.914, abs=0.1)


@pytest.mark.parametrize("revision", [2, 3])
def test_unzoned_model_loads(tmp_path, revision):
    shapes = {
        "floor.floor_encoder.layer.0": (40, 2),
        "floor.floor_encoder.layer.1": (40,),
        "floor.floor_head.scores": (2, 40),
        "place.place_encoder.layer.0": (40, 2),
        "place.place_encoder.layer.1": (40,),
        "place.wide_encoder.layer.0": (224, 6),
        "place.wide_encoder.layer.1": (224,),
        "place.place_head": (4, 264),
    }
    tensors = make_layer_tensors(shapes, frequency=3) | {"floor_sharpness": torch.tensor(0.5)}
    position = store_and_estimate(tmp_path, tensors, revision=revision)
    actual = position.level, position.x, position.y, position.accuracy, position.floor_confidence
    assert actual == pytest.approx((1, 100, 203, 4, 0.555), abs=1e-3)


def test_zoned_model_loads(tmp_path):
    shapes = {"loud.linear": (160, 2), "wide.linear": (448, 6)}
    tensors = make_layer_tensors(
        shapes | {"floor_head": (2, 40), "place_head": (6, 264)}, frequency=3
    )
    tensors["stages.place_head.bias"][3] = -1e4
    for name, shape in (("loud", (4, 40)), ("wide", (2, 224))):
        tensors[f"stages.{name}.gain"] = make_sine_tensor(*shape, frequency=0.3)
        tensors[f"stages.{name}.shift"] = make_sine_tensor(*shape, frequency=0.4)
    tensors |= {
        "zones.affinity.weight": torch.eye(2),
        "zones.of_building": torch.tensor([0, 1]),
        "zones.transmitters": torch.tensor([[0, 1], [1, 2]]).int(),
        "zones.place_counts": torch.tensor([2, 1]),
    }
    position = store_and_estimate(tmp_path, tensors, revision=3)
    assert (position.level, position.x, position.accuracy) == pytest.approx(
        (0, 99.907, 8.941), abs=1e-3
    )
    other = Localizer.load(tmp_path, detect_outside=False).estimate({"ap2": -60}).position
    assert (other.level, other.x, other.y) == pytest.approx((1, 100, 203))


@pytest.mark.parametrize("archive", ["hst-lite-3", "hst-lite-3-zoned"])
def test_serialized_weights_keep_the_stored_keys_and_values(extract_golden, archive):
    directory = extract_golden(archive) / "model"
    manifest, weights = read_model_directory(directory)
    actual = serialize_weights(load_network(manifest, weights, directory), {"key": "value"})
    torch.testing.assert_close(*map(safetensors.torch.load, (actual, weights)), rtol=0, atol=0)


@pytest.mark.parametrize("block_name", ["linear", "0"])
def test_custom_architecture_keeps_keys_that_zoned_hst_lite_renames(
    monkeypatch, extract_golden, block_name
):
    stage = Stage("wide", [Block(block_name, lambda: nn.Linear(2, 3))], None, None)
    architecture = replace(ARCHITECTURES["cnnloc"], name="custom", stages=lambda _: [stage])
    monkeypatch.setitem(ARCHITECTURES, "custom", architecture)
    directory = extract_golden("hst-lite-3") / "model"
    manifest = replace(read_model_directory(directory)[0], architecture="custom", revision=1)
    network = Network(
        architecture, Site(2, manifest.floors, torch.zeros(1, 2), torch.zeros(1), 1.0)
    )

    weights = serialize_weights(network, {})
    torch.testing.assert_close(safetensors.torch.load(weights), network.state_dict())
    loaded = load_network(manifest, weights, directory)
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())


@pytest.mark.parametrize(
    ("key", "tensor", "message"),
    [
        ("stages.place.place_head.bias", torch.zeros(3), r"place_head\.bias.*\[3\].*\[801\]"),
        ("stages.place.place_head.bias", None, r"Missing key.*place_head\.bias"),
        ("site.spacing", None, r"no tensor 'site\.spacing'"),
    ],
)
def test_load_error_names_the_tensor(extract_golden, key, tensor, message):
    directory = extract_golden("hst-lite-3") / "model"
    manifest, weights = read_model_directory(directory)
    tensors = safetensors.torch.load(weights) | {key: tensor}
    if tensor is None:
        del tensors[key]
    with pytest.raises(ModelError, match=message):
        load_network(manifest, safetensors.torch.save(tensors), directory)
