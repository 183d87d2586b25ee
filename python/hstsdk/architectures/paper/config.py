"""The settings that the paper leaves open or that differ from it, shared by its four models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import Tensor
from torch.optim import Adam

from hstsdk.architectures.spec import Augmentation, Schedule, SchedulerFactory
from hstsdk.core.rssi import normalize_rssi

_FEATURE_NORM = 20  # With inputs in [0, 1], the first layer learns too slowly at the paper's rates.
_NORM_EPSILON = 0.1
_DEVICE_AUGMENTATION = Augmentation(
    max_mixup_weight=0, noise_std_db=2, dropout_probability=0.1, spurious_reading_count=0
)


def extract_features(rssi: Tensor) -> Tensor:
    """Normalize `rssi`, and scale every scan to the same L2 norm."""
    normalized = normalize_rssi(rssi)
    norm = ((normalized * normalized).sum(1, keepdim=True) + _NORM_EPSILON**2).sqrt()
    return normalized * (_FEATURE_NORM / norm)


@dataclass(frozen=True, kw_only=True)
class PaperModelConfig:
    """The defaults were selected on a validation split: see benchmarks/paper_choices.py."""

    features: Callable[[Tensor], Tensor] = extract_features
    autoencoder_epochs: int = 3
    building_epochs: int = 2
    floor_epochs: int = 4
    dnn_position_epochs: int = 32
    cnn_position_epochs: int = 16
    min_steps_per_epoch: int = 150
    swa_fraction: float = 0.25
    """See `Schedule.averaged`."""
    final_lr_fraction: float = 0.01
    """The DNNs' last learning rate, as a fraction of their initial 0.001."""
    augmentation: Augmentation | None = _DEVICE_AUGMENTATION

    def create_schedule(
        self,
        epochs: int,
        batch_size: int,
        learning_rate: float = 1e-4,
        scheduler: SchedulerFactory | None = None,
    ) -> Schedule:
        """Return an Adam schedule with this config's augmentation and weight averaging."""
        return Schedule(
            partial(Adam, lr=learning_rate, fused=True),
            batch_size,
            epochs,
            scheduler=scheduler,
            augmentation=self.augmentation,
            min_steps_per_epoch=self.min_steps_per_epoch,
            averaged=self.swa_fraction,
        )
