"""Detects trajectory segments: runs of strongly correlated scans from a moving device."""

import numpy as np
from numpy.typing import NDArray

from hstsdk.survey.dataset import Survey
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.trajectories import group_trajectories

_MIN_REPEATED_FRACTION, _MIN_REPEATED_COUNT = 0.4, 5  # By chance, about 10% of readings repeat.
_MIN_TIMED_LENGTH, _MAX_SEGMENT_LENGTH = 5, 30  # In scans.
_MAX_TIME_DELTA_S = 15.0


def assign_segment_ids(dataset: FingerprintDataset) -> NDArray[np.int64]:
    """Return each scan's segment id, from timestamps or else from repeated cached readings."""
    rssi, xy, floor = dataset.rssi, dataset.xy, dataset.floor
    is_detected = rssi.astype(bool)
    in_both = is_detected[1:].multiply(is_detected[:-1])
    repeated_count = in_both.sum(axis=1) - in_both.multiply(rssi[1:] != rssi[:-1]).sum(axis=1)
    min_count = (_MIN_REPEATED_FRACTION * is_detected[1:].sum(axis=1)).clip(_MIN_REPEATED_COUNT)
    has_moved = (xy[1:] != xy[:-1]).any(axis=1) & (floor[1:] == floor[:-1])

    is_start = np.insert(~(has_moved & (repeated_count >= min_count)), 0, True)
    index = np.arange(len(xy))
    index_in_run = index - np.maximum.accumulate(index * is_start)
    ids = np.cumsum(index_in_run % _compute_max_length(len(xy)) == 0)
    timed_ids = dataset.timed_segment_ids
    return ids if timed_ids is None else np.where(timed_ids > 0, ids[-1] + timed_ids, ids)


def assign_timed_segment_ids(survey: Survey) -> NDArray[np.int64]:
    """Return each scan's segment id from the timestamps of `survey`, or 0 for none."""
    ids, seconds, last_id = np.zeros(len(survey), np.int64), survey.seconds, 0
    for scans in group_trajectories(survey):
        continues = np.diff(survey.xy[scans], axis=0).any(axis=1)
        continues &= np.diff(seconds[scans]) <= _MAX_TIME_DELTA_S
        continues &= np.diff(survey.floor_index[scans]) == 0
        for run in np.split(scans, np.flatnonzero(~continues) + 1):
            if len(run) >= _MIN_TIMED_LENGTH:
                ids[run] = last_id + 1 + np.arange(len(run)) // _compute_max_length(len(survey))
                last_id = ids[run[-1]]
    return ids


def _compute_max_length(scan_count: int) -> int:
    return min(max(scan_count // 10, 1), _MAX_SEGMENT_LENGTH)
