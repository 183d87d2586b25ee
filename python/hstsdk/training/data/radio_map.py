"""A kernel-smoothed radio map, from which training samples scans. It is never stored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hstsdk.survey.reference_points import ReferencePoints

_NEIGHBOR_COUNT = 32
_RSSI_BANDWIDTH, _DETECTION_BANDWIDTH = 0.6, 1.5  # In point spacings. Detection is noisier.
_MAX_EXPONENT = 40  # Keeps the weights of an isolated point's neighbors from underflowing float32.


class RadioMap(NamedTuple):
    """Both arrays are [reference points, transmitters]."""

    detection_probability: NDArray[np.float32]
    mean_rssi: NDArray[np.float32]
    """In dBm, given a detection. It is 0 where the probability is 0."""


def smooth_radio_map(points: ReferencePoints) -> RadioMap:
    """Average the scans around each of `points` on its floor, with an exponential kernel."""
    distances, indices = points.find_nearest_neighbors(_NEIGHBOR_COUNT)
    rows, rssi = np.arange(len(points)).repeat(_NEIGHBOR_COUNT), points.dataset.rssi
    # A point's total weight is the square root of its scan count.
    aggregation = points.build_aggregation_matrix(points.scan_counts**-0.5)

    def sum_neighbors(bandwidth: float, values: sparse.csr_array) -> NDArray[np.float32]:
        weight = np.exp(-np.minimum(distances / (bandwidth * points.spacing), _MAX_EXPONENT))
        weight *= np.isfinite(distances)
        kernel = sparse.csr_array((weight.ravel(), (rows, indices.ravel())))
        return np.asarray((kernel @ (aggregation @ values)).astype(np.float32).toarray())

    is_detected, ones = rssi.astype(bool), sparse.csr_array(np.ones((rssi.shape[0], 1)))
    detections, scans = (sum_neighbors(_DETECTION_BANDWIDTH, v) for v in (is_detected, ones))
    total, weight = (sum_neighbors(_RSSI_BANDWIDTH, values) for values in (rssi, is_detected))
    mean_rssi = np.divide(total, weight, out=np.zeros_like(total), where=weight > 0)
    return RadioMap(detections / scans, mean_rssi)
