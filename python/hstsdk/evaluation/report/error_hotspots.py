"""Finds the areas with the highest errors, where more fingerprints would help most."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from hstsdk.evaluation.predictions import EvaluationMetrics, compute_metrics

_MAX_HOTSPOTS = 10
_MIN_RADIUS, _RADIUS_PER_MEDIAN_DISTANCE = 2.5, 1.5
_CELLS_PER_RADIUS, _CELLS_BETWEEN_FLOORS = 3, 10
_PRIOR_SCAN_COUNT = 3  # Shrinks a disc's mean towards the overall mean, to discount outliers.


@dataclass(frozen=True)
class ErrorHotspot:
    """The centroid and statistics of the scans in one disc. `rank` starts at 1."""

    rank: int
    floor_index: int
    x: float
    y: float
    metrics: EvaluationMetrics


def find_error_hotspots(predictions: pd.DataFrame) -> list[ErrorHotspot]:
    """Return disjoint discs of `predictions` with an above-average error, highest first."""
    radius = max(_MIN_RADIUS, _RADIUS_PER_MEDIAN_DISTANCE * predictions.distance.median())
    # Binning first keeps the neighbor search independent of the number of scans per point.
    xy_cells = predictions[["true_x", "true_y"]] * _CELLS_PER_RADIUS // radius
    grid = np.column_stack([_CELLS_BETWEEN_FLOORS * predictions.true_floor, xy_cells])
    cells, cell_index, counts = np.unique(grid, axis=0, return_inverse=True, return_counts=True)
    excess = np.bincount(cell_index, predictions.error - predictions.error.mean())
    discs = KDTree(cells).query_ball_point(cells, _CELLS_PER_RADIUS)
    scores = np.array([excess[d].sum() / (counts[d].sum() + _PRIOR_SCAN_COUNT) for d in discs])

    hotspots: list[ErrorHotspot] = []
    is_covered = np.zeros(len(cells), bool)
    for index in np.argsort(-scores, kind="stable"):
        if len(hotspots) == _MAX_HOTSPOTS or scores[index] <= 0:
            break
        if not is_covered[discs[index]].any():
            is_covered[discs[index]] = True
            rows = predictions[np.isin(cell_index, discs[index])]
            location = int(rows.true_floor.iloc[0]), rows.true_x.mean(), rows.true_y.mean()
            hotspots.append(ErrorHotspot(len(hotspots) + 1, *location, compute_metrics(rows)))
    return hotspots
