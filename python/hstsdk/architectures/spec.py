"""The types with which an architecture declares its stages to the HST trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from hstsdk.architectures.site import Site
from hstsdk.architectures.zone_router import ZoneRouter

type SchedulerFactory = Callable[[Optimizer, int], LRScheduler]


class Batch(NamedTuple):
    """The inputs and labels of one training step."""

    features: Tensor
    floor: Tensor
    """Indices of the site's floors. `site.floors` labels a synthetic out-of-distribution scan."""
    xy: Tensor
    """Offsets from the site's origin, in survey units."""


class Fix(NamedTuple):
    """An architecture's uncalibrated prediction. Every tensor has one row per scan."""

    floor: Tensor
    xy: Tensor
    floor_confidence: Tensor
    spread: Tensor
    """The position's uncertainty. Calibration scales it to the accuracy radius."""
    doubt: Tensor
    """The out-of-distribution (OOD) score, in [0, 1]. Calibration sets its threshold."""
    places: tuple[Tensor, Tensor] | None = None
    """For the tracker: the top-k candidates' positions, [scans, k, 2], and normalized weights."""


@dataclass(frozen=True)
class Block:
    """Randomly initialized layers.

    Their forward pass must not sample random numbers, as dropout does: networks train in
    concurrent threads, which would access torch's global generator in a nondeterministic order.
    """

    name: str
    build: Callable[[], nn.Module]


@dataclass(frozen=True)
class Linked:
    """A copy of the block `source` of an earlier stage, initialized from its trained weights."""

    name: str
    source: str


@dataclass(frozen=True)
class Augmentation:
    """Random perturbations of each training scan, which simulate other devices, days and points."""

    max_mixup_weight: float = 0.5
    """Of a scan from a neighboring reference point."""
    offset_std_db: float = 4.0
    gain_std: float = 0.1
    noise_std_db: float = 3.0
    dropout_probability: float = 0.2
    sensitivity_dbm: tuple[float, float] = (-105.0, -85.0)
    """The range of the receiver's detection threshold."""
    spurious_reading_count: int = 3
    """The maximum number of added readings, each with a random transmitter and RSSI."""


@dataclass(frozen=True)
class Synthesis(Augmentation):
    """Also synthesizes scans, and derives the mixup radius from the site's spatial resolution."""

    min_severity: float = 1.0
    """Noise, dropout, sensitivity and spurious readings are scaled by a factor from this to 1."""
    radio_map_fraction: float = 0.0
    """The fraction of each batch that is sampled from a smoothed radio map."""
    crossover_fraction: float = 0.0
    """The fraction that mixes two scans, and keeps or drops readings that only one of them has."""
    ood_fraction: float = 0.0
    """The fraction that is synthetic out-of-distribution scans."""
    beacons_only_probability: float = 0.3
    """Of masking all Wi-Fi, as on an iPhone, in a survey that has both Wi-Fi and beacons."""
    wifi_only_probability: float = 0.1


@dataclass(frozen=True)
class Schedule:
    """The optimization settings of one stage."""

    optimizer: Callable[[Iterable[nn.Parameter]], Optimizer]
    batch_size: int
    epochs: int = 1
    steps_per_epoch: int | None = None
    """If set, batches are sampled to balance the reference points. None: one shuffled pass."""
    scheduler: SchedulerFactory | None = None
    """Receives the step count. Stepped per batch; ReduceLROnPlateau per epoch, on the mean loss."""
    augmentation: Augmentation | None = None
    min_steps_per_epoch: int = 1
    """A small survey is repeated until an epoch has this many batches."""
    averaged: float = 0.0
    """The final fraction of the steps over which the weights are averaged (SWA)."""
    bfloat16: bool = False
    """Autocast the forward pass on a CPU with native bfloat16. The weights stay float32."""


@dataclass(frozen=True)
class Stage:
    """One network: its blocks in execution order, its loss and its schedule."""

    name: str
    blocks: Sequence[Block | Linked]
    loss: Callable[[Tensor, Batch], Tensor]
    schedule: Schedule


@dataclass(frozen=True)
class Prior:
    """An architecture's typical calibration, toward which the measured one is shrunk."""

    radius_scale: float
    outside_threshold: float
    """The lower bound of the calibrated threshold."""
    for_trajectories: Prior | None = None
    """Replaces this prior for a survey that was recorded along trajectories."""


class JoinedStages(nn.Module, ABC):
    """The trained stages of all zones of a venue, as one graph."""

    @abstractmethod
    def load_zone_weights(self, zone: int, blocks: Mapping[str, nn.Module], floors: Tensor) -> None:
        """Copy in the trained `blocks` of `zone`, whose floor indices in the venue are `floors`."""

    @abstractmethod
    def forward(self, zone: Tensor, features: Tensor, site: Site) -> Fix:
        """Decode each scan, given its `zone` index and the `features` of that zone's inputs."""


@dataclass(frozen=True)
class Architecture:
    """A declaration of the features, stages and decoding of a model, for any site."""

    name: str
    features: Callable[[Tensor], Tensor]
    """Maps RSSI in dBm to the input of every stage."""
    stages: Callable[[Site], Sequence[Stage]]
    decode: Callable[[Mapping[str, nn.Module], Tensor, Site], Fix]
    """Runs trained stages on the features. Only the stages that it runs are exported."""
    max_unknown_excess: int | None = 10
    """A scan is rejected if its unknown transmitters outnumber the known by more than this.

    Use None if `Fix.doubt` distinguishes other venues from newly installed transmitters.
    """
    sparse_scan_max_unknown_excess: int = 0
    """The same limit for a scan with fewer known transmitters than 99% of the survey's scans."""
    grid_size: float = 1.5
    """The cell size, in survey units, of the grid that merges scans into reference points."""
    prior: Prior | None = None
    """With None, the radius scale and the threshold depend on the validation split alone."""
    join: Callable[[Site, ZoneRouter], JoinedStages] | None = None
    """If set, a large venue is partitioned into zones, and each is trained as a separate site."""
    revision: int = 1
    """Increment it when the shapes or the meaning of the stored weights change."""
    resolve_config: Callable[[Site], dict[str, object]] | None = None
    """Returns the settings that the weights for a site depend on, as JSON values.

    They are stored in the manifest, and loading fails if the declaration has other values.
    """


def autoencoder(encoder: Block, decoder: Block, schedule: Schedule) -> Stage:
    """Return a pre-training stage that reconstructs its input.

    Args:
        encoder: Maps the features to an embedding. Later blocks can link to it.
        decoder: Maps the embedding back to the features.
        schedule: The stage's optimization settings.
    """
    return Stage(
        "autoencoder",
        (encoder, decoder),
        lambda output, batch: nn.functional.mse_loss(output, batch.features),
        schedule,
    )
