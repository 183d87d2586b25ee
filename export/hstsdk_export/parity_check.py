"""Compares the outputs of an export with those of the float model."""

import math
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from hstsdk.artifacts.manifest import Manifest
from hstsdk.core.graph_spec import FloatArray, GraphOutput
from hstsdk.inference.runtimes.protocol import Runtime

# Below 100%, since rounding may flip a scan between two floors or distant reference points.
_MIN_MATCHING_FRACTION = 0.95
_MAX_MEDIAN_SHIFT_RADII, _MAX_SHIFT_RADII = 0.05, 0.5
_MAX_RADIUS_ERROR, _MAX_CONFIDENCE_ERROR = 0.2, 0.1
_TRACKED_SCAN_COUNT, _TIME_DELTAS_S = 250, (1, 4, 12, 30, 2)


@dataclass(frozen=True)
class ParityReport:
    """The fractions of synthetic scans on which an export matches the float model."""

    scan_count: int
    same_floor: float
    same_status: float
    same_position: float
    """Position, radius and floor confidence are all within tolerance."""
    same_track: float
    """One tracker step from the float model's state ends within tolerance."""
    median_shift_m: float
    median_shift_radii: float

    @property
    def is_acceptable(self) -> bool:
        """Whether the export may be written."""
        fraction = min(self.same_floor, self.same_status, self.same_position, self.same_track)
        is_unbiased = self.median_shift_radii <= _MAX_MEDIAN_SHIFT_RADII
        return fraction >= _MIN_MATCHING_FRACTION and is_unbiased

    def __str__(self) -> str:
        return (
            f"same floor {self.same_floor:.1%}, status {self.same_status:.1%}, position "
            f"{self.same_position:.1%} and track {self.same_track:.1%} of {self.scan_count} "
            f"simulated scans; median shift {self.median_shift_m:.3f} m"
        )


def check_parity(
    exported: Runtime, reference: Runtime, scans: FloatArray, manifest: Manifest
) -> ParityReport:
    """Run `exported` and `reference` on `scans`, in dBm and of shape [count, transmitters]."""
    # Every second scan has unknown transmitters, so that both inputs are checked.
    unknown_counts = np.arange(len(scans), dtype=np.float32).reshape(-1, 1, 1) % 2 * 50
    inputs = list(zip(scans[:, None], unknown_counts, strict=True))
    columns = [(name, float) for name in GraphOutput._fields]
    actual, expected = (
        np.rec.fromrecords([tuple(runtime(*scan)) for scan in inputs], columns)
        for runtime in (exported, reference)
    )
    shift_m = (
        np.hypot(actual.x - expected.x, actual.y - expected.y) * manifest.frame.metres_per_unit
    )
    is_close = shift_m <= _MAX_SHIFT_RADII * expected.accuracy
    is_close &= np.abs(actual.accuracy / expected.accuracy - 1) <= _MAX_RADIUS_ERROR
    is_close &= np.abs(actual.floor_confidence - expected.floor_confidence) <= _MAX_CONFIDENCE_ERROR
    rejected = [outputs.ood_score > manifest.outside_threshold for outputs in (actual, expected)]
    return ParityReport(
        scan_count=len(scans),
        same_floor=float(np.mean(actual.floor_index == expected.floor_index)),
        same_status=float(np.mean(rejected[0] == rejected[1])),
        same_position=float(is_close.mean()),
        same_track=_compare_tracks(exported, reference, inputs, manifest),
        median_shift_m=float(np.median(shift_m)),
        median_shift_radii=float(np.median(shift_m / expected.accuracy)),
    )


def _compare_tracks(
    exported: Runtime,
    reference: Runtime,
    inputs: list[tuple[FloatArray, FloatArray]],
    manifest: Manifest,
) -> float:
    state, matches = [0.0] * manifest.tracker_state, []
    for scan, time_delta_s in zip(inputs[:_TRACKED_SCAN_COUNT], cycle(_TIME_DELTAS_S)):
        step = (*scan, np.array([state], np.float32), np.array([[time_delta_s]], np.float32))
        state = list(reference.track(*step))
        actual, expected = map(GraphOutput.from_state, (exported.track(*step), state))
        shift = math.hypot(actual.x - expected.x, actual.y - expected.y)
        is_close = shift * manifest.frame.metres_per_unit <= _MAX_SHIFT_RADII * expected.accuracy
        matches.append(is_close and actual.floor_index == expected.floor_index)
    return float(np.mean(matches))
