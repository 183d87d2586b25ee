"""Finds transmitters whose RSSI values are implausible for one fixed position."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hstsdk.core.transmitters import is_beacon
from hstsdk.survey.dataset import Survey

_METRES_PER_FLOOR = 15.0  # The horizontal distance with the attenuation of one floor slab.
_MAX_BEACON_DIAMETER_M, _BEACON_POWER_OFFSET_DB = 100.0, 15
_MAX_PLAUSIBLE_DBM = -25
# A log-distance model with a low path loss, as in halls and atriums.
_DBM_AT_1_M, _DB_PER_DECADE, _MIN_RANGE_M = -20, 27, 5.5
_MARGIN_M, _BASE_TOLERANCE, _DB_PER_TOLERANCE = 10.0, 1.5, 6.0


def find_mobile_transmitters(survey: Survey) -> list[tuple[str, float]]:
    """Return each id with the distance between its conflicting detections, most severe first."""
    buildings = np.unique([floor.building for floor in survey.floors], return_inverse=True)[1]
    scan_positions = np.column_stack([survey.xy, survey.levels, buildings[survey.floor_index]])
    readings, results = survey.rssi.tocsc(), []
    for name, (start, end) in zip(survey.transmitters, pairwise(readings.indptr), strict=True):
        indices = start + np.flatnonzero(readings.data[start:end] < _MAX_PLAUSIBLE_DBM)
        if not len(indices):
            continue
        rssi, positions = readings.data[indices], scan_positions[readings.indices[indices]]
        ratios = [_compute_peak_ratio(positions, rssi + _BEACON_POWER_OFFSET_DB * is_beacon(name))]
        if is_beacon(name):
            farthest = int(_compute_distances(positions, 0).argmax())
            diameter = float(_compute_distances(positions, farthest).max())
            ratios.append((diameter / _MAX_BEACON_DIAMETER_M, diameter))
        ratio, distance = max(ratios)
        if ratio > 1:
            results.append((ratio, name, distance))
    return [(name, distance) for _, name, distance in sorted(results, reverse=True)]


def _compute_peak_ratio(
    positions: NDArray[np.float64], rssi_dbm: NDArray[np.float32]
) -> tuple[float, float]:
    """Return the maximum of distance over plausible distance from the peak, and that distance."""
    peak = int(rssi_dbm.argmax())
    ranges = np.maximum(10 ** ((_DBM_AT_1_M - rssi_dbm) / _DB_PER_DECADE), _MIN_RANGE_M)
    tolerance = _BASE_TOLERANCE + (rssi_dbm[peak] - rssi_dbm) / _DB_PER_TOLERANCE
    distances = _compute_distances(positions, peak)
    ratios = distances / (ranges + ranges[peak] + _MARGIN_M) / tolerance
    return float(ratios.max()), float(distances[ratios.argmax()])


def _compute_distances(positions: NDArray[np.float64], index: int) -> NDArray[np.float64]:
    """Return the distances from row `index`. Levels are comparable only within a building."""
    x, y, levels, buildings = (positions - positions[index]).T
    return np.asarray(np.hypot(x, y) + _METRES_PER_FLOOR * np.abs(levels) * (buildings == 0))
