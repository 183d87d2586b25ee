"""Detects missing-value sentinels that lie in the valid RSSI range, such as -105 dBm."""

import numpy as np
from numpy.typing import NDArray

_MAX_SENTINEL_DBM, _MIN_CELL_FRACTION = -100, 0.2
_MAX_PEAK_DBM, _PEAK_RATIO, _PEAK_WINDOW_DB = -90, 5, 15
_MIN_SENTINEL_COUNT = 20


def detect_sentinel_values(rssi: NDArray[np.float32], cell_count: int) -> list[float]:
    """Return the weak values of `rssi` that are too frequent among `cell_count` to be readings."""
    values, counts = np.unique(rssi, return_counts=True)
    is_sentinel = (values <= _MAX_SENTINEL_DBM) & (counts > _MIN_CELL_FRACTION * cell_count)
    is_sentinel[1:] &= counts[1:] >= _MIN_SENTINEL_COUNT
    is_weak = values <= _MAX_PEAK_DBM
    if len(rssi) == cell_count and not is_sentinel.any() and is_weak.any():
        # In a table without missing values, an isolated weak peak must be the sentinel.
        peak = int((counts * is_weak).argmax())
        others = np.delete(counts * (values <= values[peak] + _PEAK_WINDOW_DB), peak)
        min_count = max(_MIN_SENTINEL_COUNT, _PEAK_RATIO * int(others.max(initial=0)))
        is_sentinel[peak] = counts[peak] >= min_count
    return [float(value) for value in values[is_sentinel]]
