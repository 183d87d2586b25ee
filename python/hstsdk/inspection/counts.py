"""The counts and the per-floor coverage that inspections have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from hstsdk.artifacts.manifest import CoverageSummary
from hstsdk.core.floors import Floor
from hstsdk.core.transmitters import is_beacon


@dataclass(frozen=True)
class DatasetCounts:
    """`scans` includes empty and duplicate ones. It is None for a model without a profile."""

    scans: int | None
    transmitters: int
    beacons: int
    buildings: int
    floors: int
    simulated: bool


@dataclass(frozen=True)
class FloorCoverage:
    """A floor's name and its `CoverageSummary`, which a model without a profile lacks."""

    building: str
    floor: str
    scans: int | None = None
    points: int | None = None
    spacing: float | None = None
    width: float | None = None
    depth: float | None = None


def count_dataset(
    scan_count: int | None, transmitters: Sequence[str], floors: Sequence[Floor], simulated: bool
) -> DatasetCounts:
    """Count `transmitters`, the beacons among them, `floors` and their buildings."""
    beacons, buildings = sum(map(is_beacon, transmitters)), len({f.building for f in floors})
    return DatasetCounts(scan_count, len(transmitters), beacons, buildings, len(floors), simulated)


def label_coverage(
    floors: Sequence[Floor], coverage: Sequence[CoverageSummary]
) -> tuple[FloorCoverage, ...]:
    """Pair each of `floors` with its entry of `coverage`, which may be empty."""
    return tuple(
        FloorCoverage(floor.building, floor.label, *(coverage[index] if coverage else ()))
        for index, floor in enumerate(floors)
    )
