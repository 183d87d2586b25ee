"""The EvAAL error metric and its summary statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hstsdk.core.floors import Floor

RADIUS_COVERAGE = 0.68
"""The target fraction of true positions within the accuracy radius."""

_FLOOR_PENALTY, _BUILDING_PENALTY = 4.0, 50.0


@dataclass(frozen=True)
class ErrorSummary:
    """Hit rates from 0 to 1, and EvAAL errors in survey units. A floor hit needs a building hit."""

    scans: int
    building_hit: float
    floor_hit: float
    mean_error: float
    median_error: float
    p95_error: float


@dataclass(frozen=True)
class PositionErrors:
    """The error components of each estimate. `distance` is 2D, in survey units."""

    distance: NDArray[np.float64]
    level_difference: NDArray[np.float64]
    is_building_hit: NDArray[np.bool_]

    @classmethod
    def from_offsets(
        cls, offsets: NDArray[np.float64], true_floors: list[Floor], estimated_floors: list[Floor]
    ) -> Self:
        """Compare `estimated_floors` with `true_floors`. `offsets` is estimate minus truth."""
        pairs = list(zip(true_floors, estimated_floors, strict=True))
        return cls(
            np.linalg.norm(offsets, axis=1),
            np.array([abs(true.level - estimated.level) for true, estimated in pairs]),
            np.array([true.building_key == estimated.building_key for true, estimated in pairs]),
        )

    @cached_property
    def is_floor_hit(self) -> NDArray[np.bool_]:
        """Whether both the building and the floor are correct."""
        return np.asarray(self.is_building_hit & (self.level_difference == 0))

    @cached_property
    def evaal(self) -> NDArray[np.float64]:
        """The distance plus the floor and building penalties."""
        penalty = _FLOOR_PENALTY * self.level_difference + _BUILDING_PENALTY * ~self.is_building_hit
        return np.asarray(self.distance + penalty)

    def compute_summary(self, mask: NDArray[np.bool_] | slice = slice(None)) -> ErrorSummary:
        """Return the statistics of the estimates that `mask` selects."""
        evaal = self.evaal[mask]
        return ErrorSummary(
            scans=len(evaal),
            building_hit=float(self.is_building_hit[mask].mean()),
            floor_hit=float(self.is_floor_hit[mask].mean()),
            mean_error=float(evaal.mean()),
            median_error=float(np.median(evaal)),
            p95_error=float(np.quantile(evaal, 0.95)),
        )
