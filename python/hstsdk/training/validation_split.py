"""Selects the reference points on which a validation model is measured, and not trained."""

from typing import NamedTuple

import numpy as np

from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.survey.trajectory_segments import assign_segment_ids

_VALIDATION_FRACTION = 0.15
_MIN_POINT_COUNT = 7


class ValidationSplit(NamedTuple):
    """Two subsets that share no reference point and no trajectory segment."""

    training: FingerprintDataset
    validation: FingerprintDataset


def split_train_validation(points: ReferencePoints, seed: int) -> ValidationSplit | None:
    """Split the dataset of `points`, or return None if too few. Every floor stays in training.

    Whole segments are held out, because a point between two correlated scans of a trajectory
    would have a severalfold underestimated error.
    """
    if len(points) < _MIN_POINT_COUNT:
        return None
    scan_segments = assign_segment_ids(points.dataset)
    point_segments = scan_segments[np.unique(points.point_of_scan, return_index=True)[1]]
    segments, first_points, sizes = np.unique(point_segments, return_index=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(segments))
    order = np.delete(order, np.unique(points.floor[first_points[order]], return_index=True)[1])
    preceding_counts = np.cumsum(sizes[order]) - sizes[order]
    held_out = segments[order[preceding_counts < round(_VALIDATION_FRACTION * len(points))]]

    is_at_held_out_point = np.isin(point_segments, held_out)[points.point_of_scan]
    is_training = ~is_at_held_out_point & ~np.isin(scan_segments, held_out)
    is_validation = is_at_held_out_point & ~np.isin(scan_segments, scan_segments[is_training])
    if not is_validation.any():
        return None
    return ValidationSplit(*map(points.dataset.select_scans, (is_training, is_validation)))
