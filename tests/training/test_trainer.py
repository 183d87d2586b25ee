"""The trainer, and the example architecture of docs/hst.md."""

import copy
import re
from dataclasses import replace
from functools import partial
from importlib import import_module

import pytest
import torch
from torch import is_tensor, nn
from torch.nn.functional import mse_loss
from torch.optim.lr_scheduler import ExponentialLR
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import hstsdk
from hstsdk.architectures import ARCHITECTURES, Batch, Block, Linked, Schedule, Stage
from hstsdk.architectures.network import Network
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.data.synthesis import create_sampler
from hstsdk.training.trainer import StageTrainer, train_stages
from hstsdk.training.zone_partition import create_site
from tests.support import CHECKOUT, FAST_ARCHITECTURE, run_cli, set_step_count, shorten_training

# With at most 16 steps, only the last weights are averaged.
LINKED_CNN = shorten_training(ARCHITECTURES["linked-cnn"], batches=5)
SGD = partial(torch.optim.SGD, lr=1)


def declare_one_stage(blocks, schedule):
    """Return an architecture in which each SGD step increments every bias by 1."""
    stage = Stage("only", blocks, lambda output, _: -output.mean(), schedule)
    return replace(
        FAST_ARCHITECTURE, features=lambda rssi: rssi[:, :1] * 0, stages=lambda _: [stage]
    )


@pytest.fixture
def build_network(corridor):
    survey = hstsdk.read_survey(corridor)
    dataset = FingerprintDataset(
        survey.rssi, survey.xy, survey.floor_index, survey.floors, beacons=(0,)
    )

    def build_network(architecture, device="cpu"):
        torch.manual_seed(0)
        points, rng = ReferencePoints(dataset), DeviceRng(0, torch.device("cpu"))
        rng.device = torch.device(device)  # The meta device has no generator of its own.
        network = Network(architecture, create_site(points)).to(device)
        return network, create_sampler(network.declared_stages, points, rng)

    return build_network


def copy_weights(module):
    return copy.deepcopy(module.state_dict())


def are_weights_equal(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    "architecture", [FAST_ARCHITECTURE, LINKED_CNN], ids=lambda model: model.name
)
def test_linked_block_starts_from_its_source_which_stays_frozen(build_network, architecture):
    network, sampler = build_network(architecture)
    untrained = {name: copy_weights(block) for name, block in network.blocks.items()}
    at_start, at_end = {}, {}

    def record_start(name, block, _):
        at_start.setdefault(name, copy_weights(block))

    def record_end(_):
        (layers,) = (layers for layers in network.stages.values() if layers.training)
        at_end.update({name: copy_weights(block) for name, block in layers.named_children()})

    for name, block in network.blocks.items():
        block.register_forward_pre_hook(partial(record_start, name))
    train_stages(network, sampler, record_end)

    declared = [block for stage in network.declared_stages for block in stage.blocks]
    links = [block for block in declared if isinstance(block, Linked)]
    assert len(links) == (1 if architecture is FAST_ARCHITECTURE else 4)
    for link in links:
        assert are_weights_equal(at_start[link.name], at_end[link.source])
        assert not are_weights_equal(at_start[link.name], untrained[link.name])
    assert not are_weights_equal(at_end[links[-1].name], at_start[links[-1].name])
    for name, block in network.blocks.items():
        assert are_weights_equal(copy_weights(block), at_end[name])
    assert not any(weights.requires_grad for weights in network.parameters())


@pytest.mark.slow
def test_pretraining_reduces_the_reconstruction_error(build_network):
    network, sampler = build_network(shorten_training(ARCHITECTURES["simo-dnn"], batches=150))
    inputs = network.architecture.features(next(sampler.iterate_sequentially(100, None))[0])
    train_stages(network, sampler, lambda _: None)
    assert mse_loss(network.stages["autoencoder"](inputs), inputs) < 0.25 * inputs.var()


def test_link_must_point_to_an_earlier_stage(build_network):
    with pytest.raises(ValueError, match="b links to a, in no earlier stage"):
        build_network(
            declare_one_stage([Block("a", nn.Identity), Linked("b", "a")], Schedule(SGD, 12))
        )


@pytest.mark.parametrize(
    ("options", "expected_increase"),
    [
        ({"epochs": 3}, 3 * 8),  # 72 scans make 8 batches of up to 10.
        ({"epochs": 3, "min_steps_per_epoch": 40}, 3 * 40),
        ({"epochs": 2, "steps_per_epoch": 5}, 2 * 5),
        ({"epochs": 16, "averaged": 0.5}, (80 + 96 + 112 + 128) / 4),
    ],
)
def test_schedule_determines_the_step_count_and_the_averaged_weights(
    build_network, options, expected_increase
):
    counter = Block("counter", lambda: nn.Linear(1, 1))
    network, sampler = build_network(declare_one_stage([counter], Schedule(SGD, 10, **options)))
    before = network.blocks["counter"].bias.item()
    fractions = []
    train_stages(network, sampler, fractions.append)
    assert fractions[-1] == 1
    assert network.blocks["counter"].bias.item() - before == pytest.approx(
        expected_increase, abs=1e-3
    )


def test_weight_averaging_accepts_layers_that_cannot_be_deep_copied():
    layers = nn.Linear(1, 1)
    layers.non_leaf_weight = layers.weight * 2  # As nn.utils.weight_norm stores its result.
    nn.init.zeros_(layers.bias)
    stage = Stage("only", [], lambda output, _: -output.mean(), Schedule(SGD, 1, averaged=1))
    trainer = StageTrainer(stage, layers, 32)
    for _ in range(32):
        trainer.run_step(Batch(torch.zeros(1, 1), None, None))
    trainer.finish_stage()
    assert layers.bias.item() == (16 + 32) / 2


def test_run_step_returns_the_loss_and_advances_the_scheduler():
    layers = nn.Linear(1, 1)
    nn.init.zeros_(layers.bias)
    schedule = Schedule(SGD, 1, scheduler=lambda sgd, _: ExponentialLR(sgd, 0.5))
    trainer = StageTrainer(Stage("only", [], lambda output, _: -output.mean(), schedule), layers, 3)
    losses = [trainer.run_step(Batch(torch.zeros(1, 1), None, None)) for _ in range(3)]
    assert [loss.item() for loss in losses] == [0, -1, -1.5]
    assert not any(loss.requires_grad for loss in losses)


@pytest.mark.parametrize(
    ("requested", "supported", "expected"),
    [(True, True, torch.bfloat16), (True, False, torch.float32), (False, True, torch.float32)],
)
def test_forward_pass_uses_bfloat16_if_requested_and_supported(
    monkeypatch, requested, supported, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": supported})
    layers, dtypes = nn.Linear(1, 1), []
    layers.register_forward_hook(lambda _, inputs, output: dtypes.append(output.dtype))
    stage = Stage("only", [], lambda output, _: output.mean(), Schedule(SGD, 1, bfloat16=requested))
    trainer = StageTrainer(stage, layers, 2)
    for _ in range(2):
        assert trainer.run_step(Batch(torch.ones(1, 1), None, None)).dtype == torch.float32
    assert dtypes == [expected] * 2


@pytest.mark.slow
def test_example_architecture_trains_and_exports(monkeypatch, tmp_path, capsys):
    page = CHECKOUT.joinpath("docs/hst.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ARCHITECTURES, "two-step", None)  # So that it is removed afterwards.
    exec(example, {})
    assert float(capsys.readouterr().out) < 6  # The centroid's error is over 35.

    assert run_cli("evaluate", "out/two-step.onnx", "demo").returncode == 0
    assert "unknown architecture two-step" in run_cli("evaluate", "two-step", "demo").stderr


class HostTransferRecorder(TorchDispatchMode):
    """Records every operator, and those that use a host tensor, except as a scalar operand."""

    def __init__(self):
        super().__init__()
        self.operators, self.transfers = [], []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        result = operator(*arguments, **(keywords or {}))
        tensors = [leaf for leaf in tree_leaves((arguments, keywords, result)) if is_tensor(leaf)]
        self.operators.append(str(operator))
        host_tensors = [tensor for tensor in tensors if tensor.device.type == "cpu"]
        is_transfer = "copy" in str(operator) and 0 < len(host_tensors) < len(tensors)
        if is_transfer or any(tensor.dim() for tensor in host_tensors):
            self.transfers.append(operator)
        return result


@pytest.fixture
def meta_device(monkeypatch):
    """Stands in for a GPU: it has no values, so reading one raises."""
    # It has the fused optimizers' kernels, but is not in their list of supported devices.
    adam = import_module("torch.optim.adam")
    monkeypatch.setattr(adam, "_device_dtype_check_for_fused", lambda *_: None)
    return "meta"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hst-lite", "linked-dnn", "simo-dnn", "linked-cnn", "cnnloc"])
def test_sampling_and_optimizer_steps_transfer_no_tensor_to_or_from_the_host(
    build_network, meta_device, name
):
    if name == "hst-lite":
        architecture = set_step_count(ARCHITECTURES[name], 5)
    else:
        architecture = shorten_training(ARCHITECTURES[name], batches=5)
    network, sampler = build_network(architecture, meta_device)
    with HostTransferRecorder() as recorder:
        for stage in network.declared_stages:
            trainer = StageTrainer(stage, network.stages[stage.name], 5)
            for batch in sampler.iterate_epoch(stage.schedule, architecture.features):
                trainer.run_step(batch)
            trainer.finish_stage()
    optimizer_steps = [operator for operator in recorder.operators if "_fused_adam" in operator]
    assert len(optimizer_steps) == 5 * len(network.stages)
    assert len(recorder.operators) > 1000
    assert recorder.transfers == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "architecture",
    # With 70 steps, the weights are averaged twice per stage.
    [FAST_ARCHITECTURE, shorten_training(ARCHITECTURES["linked-dnn"], batches=70)],
    ids=lambda model: model.name,
)
def test_whole_run_without_a_plateau_scheduler_transfers_no_tensor(
    build_network, meta_device, architecture
):
    network, sampler = build_network(architecture, meta_device)
    with HostTransferRecorder() as recorder:
        train_stages(network, sampler, lambda _: None)
    assert len(recorder.operators) > 1000
    assert recorder.transfers == []
