"""Groups a dataset's scans into reference points."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.spatial import KDTree

from hstsdk.survey.fingerprints import FingerprintDataset

DEFAULT_GRID_SIZE = 1.5
"""In survey units. The validation split, calibration and the profile use it for every model."""
_DEFAULT_SPACING, _MIN_SPACING = 1.5, 0.75
_NEIGHBOR_COUNT = 4
_NEIGHBOR_RADIUS = 2.5  # In point spacings.


class ReferencePoints:
    """The centroids of the scans of `dataset` in each cell of a grid, sorted by floor."""

    def __init__(self, dataset: FingerprintDataset, grid_size: float = DEFAULT_GRID_SIZE) -> None:
        self.dataset, self.grid_size = dataset, grid_size
        cells = np.column_stack([dataset.floor, np.floor(dataset.xy / grid_size)])
        cells, self.point_of_scan, self.scan_counts = np.unique(
            cells, axis=0, return_inverse=True, return_counts=True
        )
        self.floor = cells[:, 0].astype(np.int64)
        sums = [np.bincount(self.point_of_scan, axis) for axis in dataset.xy.T]
        self.xy = np.column_stack(sums) / self.scan_counts[:, None]

        distances, indices = self.find_nearest_neighbors(_NEIGHBOR_COUNT + 1)
        nearest = distances[:, 1][np.isfinite(distances[:, 1])]
        spacing = float(np.median(nearest)) if len(nearest) else _DEFAULT_SPACING
        self.spacing = max(spacing, _MIN_SPACING)
        is_near = distances[:, 1:] <= _NEIGHBOR_RADIUS * self.spacing
        self.neighbors = np.where(is_near, indices[:, 1:], np.arange(len(self))[:, None])
        """The indices of each point's nearby points, padded with its own."""

    def __len__(self) -> int:
        return len(self.xy)

    def build_aggregation_matrix(self, point_weight: ArrayLike = 1) -> sparse.csr_array:
        """Return the [points, scans] matrix that sums each point's scans, times `point_weight`."""
        weight = np.full(len(self), point_weight, np.float64)[self.point_of_scan]
        return sparse.csr_array((weight, (self.point_of_scan, np.arange(len(weight)))))

    def find_nearest_neighbors(self, count: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Return the distances and indices of the `count` nearest points on each point's floor.

        The first is the point itself, which also pads a row at an infinite distance.
        """
        # The third coordinate separates floors by more than the query radius.
        separation = 10 * (np.ptp(self.xy) + _DEFAULT_SPACING)
        xyz = np.column_stack([self.xy, self.floor * separation])
        distances, indices = KDTree(xyz).query(xyz, count, distance_upper_bound=separation / 2)
        return distances, np.where(np.isfinite(distances), indices, np.arange(len(self))[:, None])
