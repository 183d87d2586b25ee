"""linked-cnn and its reference, cnnloc: Tables II and IV of the paper."""

from collections.abc import Mapping
from functools import partial

from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim.lr_scheduler import ReduceLROnPlateau

from hstsdk.architectures.fourier_conv import FourierConv1d
from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.paper.layers import EMBEDDING_DIM, build_mlp, declare_pretraining
from hstsdk.architectures.regression import compute_floor_logits, decode_regression, position_loss
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Architecture, Block, Fix, Linked, Schedule, Stage

_KERNEL_SIZE = 22
_CONVOLVED_WIDTH = 33 * (EMBEDDING_DIM - 3 * (_KERNEL_SIZE - 1))
_BATCH_SIZE = 26
_PATIENCE = 5


def create_linked_cnn(config: PaperModelConfig) -> Architecture:
    """Declare the CNN whose stages link to the previous stage."""
    stages = partial(_declare_stages, config, is_linked=True)
    return Architecture("linked-cnn", config.features, stages, _decode_fix)


def create_cnnloc(config: PaperModelConfig) -> Architecture:
    """Declare the reference CNN, whose stages link only to the autoencoder."""
    stages = partial(_declare_stages, config, is_linked=False)
    return Architecture("cnnloc", config.features, stages, _decode_fix)


def _declare_stages(config: PaperModelConfig, site: Site, is_linked: bool) -> list[Stage]:
    def create_plateau_schedule(epochs: int, factor: float) -> Schedule:
        plateau = partial(ReduceLROnPlateau, factor=factor, patience=_PATIENCE)
        return config.create_schedule(epochs, _BATCH_SIZE, scheduler=lambda adam, _: plateau(adam))

    def build_head() -> nn.Module:
        return build_mlp(EMBEDDING_DIM, 130, 130).append(nn.Linear(130, site.buildings))

    return [
        declare_pretraining(config, site, _BATCH_SIZE),
        Stage(
            "building",
            (Linked("building_encoder", source="encoder"), Block("building_head", build_head)),
            lambda logits, batch: cross_entropy(logits, site.floor_building[batch.floor]),
            config.create_schedule(config.building_epochs, _BATCH_SIZE),
        ),
        Stage(
            "floor",
            (
                Linked("floor_encoder", source="building_encoder" if is_linked else "encoder"),
                Block("floor_convolutions", _build_convolutions),
                Block("floor_head", lambda: nn.Linear(_CONVOLVED_WIDTH, site.levels)),
            ),
            lambda logits, batch: cross_entropy(logits, site.floor_level[batch.floor]),
            create_plateau_schedule(config.floor_epochs, factor=0.1),
        ),
        Stage(
            "position",
            (
                Linked("position_encoder", source="floor_encoder" if is_linked else "encoder"),
                Linked("position_convolutions", source="floor_convolutions")
                if is_linked
                else Block("position_convolutions", _build_convolutions),
                Block("position_head", lambda: nn.Linear(_CONVOLVED_WIDTH, 2)),
            ),
            partial(position_loss, site=site),
            create_plateau_schedule(config.cnn_position_epochs, factor=0.5),
        ),
    ]


def _build_convolutions() -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (1, EMBEDDING_DIM)),
        nn.Conv1d(1, 99, _KERNEL_SIZE),  # Direct convolution is faster for one input channel.
        nn.ELU(),
        FourierConv1d(99, 66, _KERNEL_SIZE),
        nn.ELU(),
        FourierConv1d(66, 33, _KERNEL_SIZE),
        nn.ELU(),
        nn.Flatten(),
    )


def _decode_fix(stages: Mapping[str, nn.Module], features: Tensor, site: Site) -> Fix:
    logits = compute_floor_logits(stages["building"](features), stages["floor"](features), site)
    return decode_regression(logits, stages["position"](features), site)
