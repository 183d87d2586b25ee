"""Distinguishes degrees from metres, and finds outliers among a survey's positions."""

import numpy as np
from numpy.typing import NDArray

from hstsdk.core.coordinate_frame import Points, wrap_longitude_difference

MAX_RADIUS_KM = 25
ISOLATION_DISTANCE_M = 500
_ISOLATION_RATIO, _MIN_POINT_COUNT = 10, 6
_KM_PER_DEGREE = 111.2
# In metres, a survey with a smaller half extent or point spacing is implausible.
_MIN_HALF_EXTENT_M, _MIN_SPACING_M = 0.25, 0.01


def is_in_degrees(xy: Points, is_geographic: bool) -> bool:
    """Classify `xy` by quantiles, which resist outliers. `is_geographic`: named lon and lat."""
    points = _find_distinct_points(xy)[0]
    median = compute_median_position(points)
    if np.abs(median).max() > 360:
        return False
    if len(points) == 1:
        return is_geographic
    if np.quantile(np.abs(points - median).max(axis=1), 0.75, method="higher") < _MIN_HALF_EXTENT_M:
        return True
    return is_geographic and bool(np.median(_compute_distances(points, 1)) < _MIN_SPACING_M)


def compute_median_position(xy: Points) -> Points:
    """Return the lower median of `xy`. A mean of two longitudes fails at the antimeridian."""
    return np.asarray(np.quantile(xy, 0.5, axis=0, method="lower"))


def find_isolated_point(metres: Points) -> int | None:
    """Return the first index of one or two points in `metres` that are far from all others."""
    points, indices = _find_distinct_points(metres)
    if len(points) < _MIN_POINT_COUNT or np.ptp(points, axis=0).max() < ISOLATION_DISTANCE_M / 2:
        return None
    distances = _compute_distances(points, 2)
    threshold = max(ISOLATION_DISTANCE_M, _ISOLATION_RATIO * np.median(distances))
    return min(indices[distances > threshold].tolist(), default=None)


def project_equirectangular(degrees: Points) -> Points:
    """Return approximate metres east and north of the median of `degrees`."""
    median = compute_median_position(degrees)
    scale = 1000 * _KM_PER_DEGREE * np.array([np.cos(np.radians(median[1])), 1])
    return np.asarray(wrap_longitude_difference(degrees - median) * scale)


def find_out_of_range_point(degrees: Points) -> int | None:
    """Return the first index in `degrees` that is invalid or too far from their median."""
    kilometres = np.linalg.norm(project_equirectangular(degrees), axis=1) / 1000
    is_out_of_range = (kilometres > MAX_RADIUS_KM) | (np.abs(degrees) > (360, 90)).any(axis=1)
    return int(is_out_of_range.argmax()) if is_out_of_range.any() else None


def _find_distinct_points(xy: Points) -> tuple[Points, NDArray[np.int64]]:
    # Complex numbers sort several times faster than rows.
    indices = np.unique(xy[:, 0] + 1j * xy[:, 1], return_index=True)[1]
    return xy[indices], indices


def _compute_distances(points: Points, neighbor_rank: int) -> Points:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(points).query(points, neighbor_rank + 1)[0][:, neighbor_rank])
