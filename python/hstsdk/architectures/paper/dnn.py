"""linked-dnn and its reference, simo-dnn: Tables I and III of the paper."""

from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torch.optim.lr_scheduler import ExponentialLR

from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.paper.layers import EMBEDDING_DIM, build_mlp, declare_pretraining
from hstsdk.architectures.regression import compute_floor_logits, decode_regression, position_loss
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Architecture, Batch, Block, Fix, Linked, Schedule, Stage

_WIDTH = 520
_BATCH_SIZE = 24
_build_common = partial(build_mlp, EMBEDDING_DIM, _WIDTH, _WIDTH)


def create_linked_dnn(config: PaperModelConfig) -> Architecture:
    """Declare the DNN whose position stage links to its floor stage."""
    stages = partial(_declare_linked_stages, config)
    return Architecture("linked-dnn", config.features, stages, _decode_linked)


def create_simo_dnn(config: PaperModelConfig) -> Architecture:
    """Declare the reference DNN, which learns floor and position in one stage."""
    stages = partial(_declare_joint_stages, config)
    return Architecture("simo-dnn", config.features, stages, _decode_joint)


def _declare_linked_stages(config: PaperModelConfig, site: Site) -> list[Stage]:
    floor_blocks = (
        Linked("floor_encoder", source="encoder"),
        Block("floor_common", _build_common),
        Block("floor_head", lambda: _build_classifier(site)),
    )
    position_blocks = (
        Linked("position_encoder", source="floor_encoder"),
        Linked("position_common", source="floor_common"),
        Block("position_head", _build_regressor),
    )
    floor_schedule = config.create_schedule(config.floor_epochs, _BATCH_SIZE)
    position_schedule = _create_decay_schedule(config, config.dnn_position_epochs)
    return [
        declare_pretraining(config, site, _BATCH_SIZE),
        Stage("floor", floor_blocks, partial(_compute_label_loss, site=site), floor_schedule),
        Stage("position", position_blocks, partial(position_loss, site=site), position_schedule),
    ]


def _declare_joint_stages(config: PaperModelConfig, site: Site) -> list[Stage]:
    def compute_loss(output: Tensor, batch: Batch) -> Tensor:
        label_loss = _compute_label_loss(output[:, 2:], batch, site)
        return label_loss + position_loss(output[:, :2], batch, site)

    blocks = (
        Linked("joint_encoder", source="encoder"),
        Block("common", _build_common),
        Block("heads", lambda: _Heads(site)),
    )
    schedule = _create_decay_schedule(config, config.floor_epochs + config.dnn_position_epochs)
    pretraining = declare_pretraining(config, site, _BATCH_SIZE)
    return [pretraining, Stage("joint", blocks, compute_loss, schedule)]


def _decode_linked(stages: Mapping[str, nn.Module], features: Tensor, site: Site) -> Fix:
    return _decode_outputs(stages["floor"](features), stages["position"](features), site)


def _decode_joint(stages: Mapping[str, nn.Module], features: Tensor, site: Site) -> Fix:
    output = stages["joint"](features)
    return _decode_outputs(output[:, 2:], output[:, :2], site)


def _decode_outputs(logits: Tensor, xy: Tensor, site: Site) -> Fix:
    building, level = logits[:, : site.buildings], logits[:, site.buildings :]
    return decode_regression(compute_floor_logits(building, level, site), xy, site)


def _build_classifier(site: Site) -> nn.Module:
    return nn.Linear(_WIDTH, site.buildings + site.levels)


def _build_regressor() -> nn.Module:
    return build_mlp(_WIDTH, _WIDTH, activation=nn.Tanh).append(nn.Linear(_WIDTH, 2))


class _Heads(nn.Module):
    def __init__(self, site: Site) -> None:
        super().__init__()
        self.regressor, self.classifier = _build_regressor(), _build_classifier(site)

    def forward(self, common: Tensor) -> Tensor:
        return torch.cat([self.regressor(common), self.classifier(common)], dim=1)


def _compute_label_loss(logits: Tensor, batch: Batch, site: Site) -> Tensor:
    """Return the binary cross entropy of `logits` against the one-hot building and level."""
    building = one_hot(site.floor_building[batch.floor], site.buildings)
    level = one_hot(site.floor_level[batch.floor], site.levels)
    return binary_cross_entropy_with_logits(logits, torch.cat([building, level], dim=1).float())


def _create_decay_schedule(config: PaperModelConfig, epochs: int) -> Schedule:
    """Decay from the paper's learning rate, because the loss rises again if it is constant."""
    return config.create_schedule(
        epochs,
        _BATCH_SIZE,
        learning_rate=1e-3,
        scheduler=lambda adam, steps: ExponentialLR(adam, config.final_lr_fraction ** (1 / steps)),
    )
