"""Estimates how finely a site's signals resolve positions, which sets the mixup radius."""

import math

import numpy as np
from scipy import sparse

from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.survey.trajectory_segments import assign_segment_ids

_SAMPLE_COUNT = 500
_MAX_DISTANCE = 30  # In point spacings. Bounds the influence of an outlier on the mean.


def estimate_spatial_resolution(points: ReferencePoints) -> float:
    """Return the mean distance to a scan's most similar scan at another point and segment."""
    xy, normalized = points.dataset.xy, points.dataset.normalize_rssi()
    unit_vectors = sparse.diags_array(1 / sparse.linalg.norm(normalized, axis=1)) @ normalized
    groupings, distances = (points.point_of_scan, assign_segment_ids(points.dataset)), []
    for scan in np.unique(np.linspace(0, len(xy) - 1, _SAMPLE_COUNT).astype(int)):
        similarity = unit_vectors @ unit_vectors[scan].toarray()
        for group_ids in groupings:
            similarity[group_ids == group_ids[scan]] = 0
        if similarity.any():
            distances.append(math.dist(xy[scan], xy[similarity.argmax()]))
    return float(np.minimum(distances or points.spacing, _MAX_DISTANCE * points.spacing).mean())
