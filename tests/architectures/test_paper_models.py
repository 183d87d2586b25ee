"""The paper's four models: their full declarations, and shortened training."""

from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load, save
from torch import nn
from torch.nn.functional import binary_cross_entropy, mse_loss, nll_loss

import hstsdk
from hstsdk import Localizer, Status
from hstsdk.architectures import ARCHITECTURES, Batch, Linked, Site
from hstsdk.architectures.network import Network
from hstsdk.artifacts.model_directory import read_model_directory, write_model_directory
from hstsdk.core.floors import Floor
from tests.support import read_directory_tree, shorten_training, write_beacon_hall_csv

MODELS = ["linked-dnn", "simo-dnn", "linked-cnn", "cnnloc"]
TARGETS = ["android", "ios", "onnx"]

ENCODER = "520 ELU 260 ELU 130 ELU"
COMMON = f"{ENCODER} 520 ELU 520 ELU"
CONVOLVED = f"{ENCODER} 99-22 ELU 66-22 ELU 33-22 ELU"
AUTOENCODER = f"{ENCODER} 260 ELU 520 ELU 465"
CNN_TABLE = {
    "autoencoder": (AUTOENCODER, 1e-4, 26),
    "building": (f"{ENCODER} 130 ELU 130 ELU 3", 1e-4, 26),
    "floor": (f"{CONVOLVED} 5", 1e-4, 26),
    "position": (f"{CONVOLVED} 2", 1e-4, 26),
}
TABLES = {
    "linked-dnn": {
        "autoencoder": (AUTOENCODER, 1e-4, 24),
        "floor": (f"{COMMON} 8", 1e-4, 24),
        "position": (f"{COMMON} 520 Tanh 2", 1e-3, 24),
    },
    "simo-dnn": {
        "autoencoder": (AUTOENCODER, 1e-4, 24),
        "joint": (f"{COMMON} 520 Tanh 2 8", 1e-3, 24),
    },
    "linked-cnn": CNN_TABLE,
    "cnnloc": CNN_TABLE,
}
LINKS = {
    "linked-dnn": {
        "floor_encoder": "encoder",
        "position_encoder": "floor_encoder",
        "position_common": "floor_common",
    },
    "simo-dnn": {"joint_encoder": "encoder"},
    "linked-cnn": {
        "building_encoder": "encoder",
        "floor_encoder": "building_encoder",
        "position_encoder": "floor_encoder",
        "position_convolutions": "floor_convolutions",
    },
    "cnnloc": dict.fromkeys(["building_encoder", "floor_encoder", "position_encoder"], "encoder"),
}


def build_ujiindoorloc_network(arch):
    floor_counts = {"A": 4, "B": 4, "C": 5}
    floors = [Floor(name, str(n), n) for name, count in floor_counts.items() for n in range(count)]
    point_xy = torch.linspace(-200, 200, 13)[:, None].repeat(1, 2)
    return Network(ARCHITECTURES[arch], Site(465, floors, point_xy, torch.arange(13), 2.0)).eval()


def format_layers(layers):
    tokens = []
    for layer in layers.modules():
        if isinstance(layer, nn.Linear):
            tokens.append(str(layer.out_features))
        elif isinstance(layer, nn.Conv1d):
            tokens.append(f"{layer.out_channels}-{layer.kernel_size[0]}")
        elif type(layer).__module__ == nn.ELU.__module__:
            tokens.append(type(layer).__name__)
    return " ".join(tokens)


@pytest.mark.parametrize("arch", MODELS)
def test_layers_learning_rates_batch_sizes_and_links_match_the_paper(arch):
    network, declared, links = build_ujiindoorloc_network(arch), {}, {}
    for stage in network.declared_stages:
        layers = network.stages[stage.name]
        adam = stage.schedule.optimizer(layers.parameters())
        assert type(adam) is torch.optim.Adam
        rate = adam.defaults["lr"]
        declared[stage.name] = format_layers(layers), rate, stage.schedule.batch_size
        links |= {block.name: block.source for block in stage.blocks if isinstance(block, Linked)}
    assert declared == TABLES[arch]
    assert links == LINKS[arch]


@pytest.mark.parametrize("arch", ["linked-cnn", "cnnloc"])
def test_cnns_reduce_the_learning_rate_on_a_plateau(arch):
    network = build_ujiindoorloc_network(arch)
    schedulers = {
        stage.name: stage.schedule.scheduler(stage.schedule.optimizer(network.parameters()), 100)
        for stage in network.declared_stages
        if stage.schedule.scheduler
    }
    settings = {name: (plateau.factor, plateau.patience) for name, plateau in schedulers.items()}
    assert settings == {"floor": (0.1, 5), "position": (0.5, 5)}


def test_losses_match_the_paper():
    output = torch.randn(1, 10, generator=torch.Generator().manual_seed(0))
    xy, building, level = output.split([2, 3, 5], dim=1)
    batch = Batch(None, floor=torch.tensor([5]), xy=torch.tensor([[201.0, 0]]))  # B's level 1.
    position = mse_loss(xy, torch.tensor([[4.0, 0]]))
    one_hot = torch.tensor([[0.0, 1, 0, 0, 1, 0, 0, 0]])
    labels = binary_cross_entropy(output[:, 2:].sigmoid(), one_hot)
    for arch, name, logits, expected in [
        ("linked-dnn", "floor", output[:, 2:], labels),
        ("linked-dnn", "position", xy, position),
        ("simo-dnn", "joint", output, labels + position),
        ("linked-cnn", "building", building, nll_loss(building.log_softmax(1), torch.tensor([1]))),
        ("linked-cnn", "floor", level, nll_loss(level.log_softmax(1), torch.tensor([1]))),
        ("linked-cnn", "position", xy, position),
    ]:
        (stage,) = (s for s in build_ujiindoorloc_network(arch).declared_stages if s.name == name)
        torch.testing.assert_close(stage.loss(logits, batch), expected)


def test_fix_has_a_surveyed_floor_and_lies_in_the_bounding_box():
    network = build_ujiindoorloc_network("linked-dnn").requires_grad_(False)
    # The top logits are building A and level 4, which only C has. Level 2 ranks second.
    network.blocks["floor_head"].bias.copy_(torch.tensor([90, 0, 0, 0, 0, 20, 0, 40]))
    network.blocks["position_head"][-1].bias.copy_(torch.tensor([50, -50]))
    fix = network.predict_fix(torch.full((1, 465), -70.0))
    assert (fix.floor.item(), fix.xy.tolist()) == (2, [[201, -201]])


def train_shortened(arch, survey, output, batches=150):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ARCHITECTURES, arch, shorten_training(ARCHITECTURES[arch], batches))
        return hstsdk.train(survey, output, arch=arch)


@pytest.fixture(scope="module")
def get_trained_model(tmp_path_factory):
    """Return a function from an architecture and a site to a model directory and test scans."""
    directory = tmp_path_factory.mktemp("paper")
    surveys = {
        "demo": ("demo", "demo"),
        "hall": (
            write_beacon_hall_csv(directory / "a.csv", 0),
            write_beacon_hall_csv(directory / "b.csv", 1),
        ),
    }

    @cache
    def get_model(arch, site):
        train_shortened(arch, surveys[site][0], directory / f"{arch}-{site}")
        return directory / f"{arch}-{site}", hstsdk.read_survey(surveys[site][1], "test")

    return get_model


@pytest.mark.slow
@pytest.mark.parametrize("arch", MODELS)
@pytest.mark.parametrize("site", ["demo", "hall"])
def test_model_learns_a_campus_and_a_hall_of_24_beacons(get_trained_model, arch, site):
    model, test = get_trained_model(arch, site)
    metrics = hstsdk.evaluate(model, test)
    centroid_error = np.linalg.norm(test.xy - test.xy.mean(axis=0), axis=1).mean()
    assert metrics.mean_error < 0.3 * centroid_error
    assert metrics.floor_hit > 0.9
    assert 0.55 < metrics.radius_coverage < 0.9
    assert metrics.refused == 0


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("arch", "site"),
    [("linked-dnn", "demo"), ("linked-cnn", "demo"), ("simo-dnn", "hall"), ("cnnloc", "hall")],
)
def test_export_keeps_the_accuracy_and_rejects_unknown_scans(
    get_trained_model, arch, site, target, tmp_path
):
    model, test = get_trained_model(arch, site)
    exported = hstsdk.export(model, target, tmp_path).path
    expected = hstsdk.evaluate(model, test).mean_error
    assert hstsdk.evaluate(exported, test).mean_error == pytest.approx(expected, abs=0.1)

    localizer, scan = Localizer.load(exported), next(test.scans())

    tracker = localizer.tracker()
    first, second = (tracker.update(scan, 0) for scan in list(test.scans())[:2])
    assert first == localizer.estimate(scan)
    assert second != localizer.estimate(list(test.scans())[1])

    def get_status(known_count, unknown_count):
        unknown_readings = {f"unknown{n}": -60 for n in range(unknown_count)}
        return localizer.estimate(dict(list(scan.items())[:known_count]) | unknown_readings).status

    assert get_status(len(scan), len(scan) + 10) is Status.OK
    assert get_status(len(scan), len(scan) + 11) is Status.OUTSIDE
    assert get_status(2, 3) is Status.OUTSIDE


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_quantization_sensitive_layer_stays_in_float(get_trained_model, target, tmp_path):
    model, test = get_trained_model("linked-dnn", "hall")
    manifest, stored = read_model_directory(model)
    # A large weight on a dead unit has no effect in float, but rounds all others to zero in int8.
    weights, head = load(stored), "stages.position.position_head"
    weights[f"{head}.0.weight"][0] = weights[f"{head}.0.bias"][0] = 0
    weights[f"{head}.2.weight"][:, 0] = 100
    sensitive_model = tmp_path / "sensitive_model"
    write_model_directory(sensitive_model, manifest, lambda metadata: save(weights, metadata))

    export = hstsdk.export(sensitive_model, target, tmp_path)
    assert export.float_layers == (f"{head}.2",)
    expected = hstsdk.evaluate(sensitive_model, test).mean_error
    assert hstsdk.evaluate(export.path, test).mean_error == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("arch", MODELS)
def test_training_on_one_reading_is_deterministic(arch, tmp_path):
    (tmp_path / "one.csv").write_text("x,y,ap1\n3,4,-50\n")
    for name in ("first", "second"):
        train_shortened(arch, tmp_path / "one.csv", tmp_path / name, batches=10)
    assert read_directory_tree(tmp_path / "first") == read_directory_tree(tmp_path / "second")
    position = Localizer.load(tmp_path / "first").estimate({"ap1": -55}).position
    assert np.hypot(position.x - 3, position.y - 4) < position.accuracy
