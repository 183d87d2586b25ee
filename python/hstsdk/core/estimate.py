"""The result types of a Localizer."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Status(StrEnum):
    """Whether an estimate has a position and, if not, why."""

    OK = "ok"
    EMPTY = "empty"
    """The scan has no valid RSSI."""
    OUTSIDE = "outside"
    """The scan matches no surveyed area."""


@dataclass(frozen=True, slots=True)
class Position:
    """An estimated position. `x` and `y` are in the survey's frame, and degrees are WGS 84."""

    building: str
    floor: str
    """The floor's label, as the survey wrote it."""
    level: float
    """The floor as a number."""
    x: float
    y: float
    latitude: float | None
    longitude: float | None
    accuracy: float
    """Metres. Calibrated to contain the true position 68% of the time."""
    floor_confidence: float


@dataclass(frozen=True, slots=True)
class Estimate:
    """The result for one scan."""

    status: Status
    position: Position | None = None
    """None unless the status is ok."""

    @classmethod
    def from_prediction(
        cls, status: Status, position: Position | None, detect_outside: bool
    ) -> Self:
        """Drop `position` if `status` is outside and `detect_outside` is set."""
        if position is None or (status is Status.OUTSIDE and detect_outside):
            return cls(status)
        return cls(Status.OK, position)
