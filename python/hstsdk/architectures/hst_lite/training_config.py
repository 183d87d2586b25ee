"""hst-lite's training hyperparameters. Inference does not depend on them, so none is stored."""

from dataclasses import dataclass, replace

from hstsdk.architectures.spec import Synthesis

_FLOOR_AUGMENTATION = Synthesis(offset_std_db=5.5, gain_std=0.15)
# Sample severity from [0, 1]: low values preserve precision and high values add robustness.
_POINT_AUGMENTATION = replace(
    _FLOOR_AUGMENTATION,
    min_severity=0,
    radio_map_fraction=0.4,
    crossover_fraction=0.26,
    ood_fraction=0.08,
)


@dataclass(frozen=True, kw_only=True)
class HstLiteTrainingConfig:
    """The floor stage and the reference point stage both use AdamW with a one-cycle schedule."""

    grid_size: float = 1.0
    link_encoder: bool = True
    """Whether the point stage's strong signal encoder starts from the floor stage's weights."""
    floor_step_count: int = 500
    steps_per_point: int = 6
    """The length of the point stage, per reference point."""
    zoned_steps_per_point: int = 4
    step_count_range: tuple[int, int] = (800, 5000)
    """The minimum and maximum length of the point stage."""
    batch_size: int = 256
    peak_learning_rate: float = 0.015
    weight_decay: float = 0.05
    floor_loss_weight: float = 2.0
    """The weight of the floor's log loss in the point stage's loss."""
    target_bandwidth: float = 0.35
    """In point spacings. The soft target decays by a factor of e over this distance."""
    floor_augmentation: Synthesis = _FLOOR_AUGMENTATION
    point_augmentation: Synthesis = _POINT_AUGMENTATION


DEFAULT_TRAINING = HstLiteTrainingConfig()
