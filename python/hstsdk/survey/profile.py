"""Computes the statistics of a survey that a manifest stores."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from hstsdk.artifacts.manifest import CoverageSummary, DetectionRegion, SurveyProfile
from hstsdk.survey.bloom_filter import build_bloom_filter
from hstsdk.survey.dataset import Survey
from hstsdk.survey.reference_points import ReferencePoints

_SURVEY_POINT_GRID_SIZE = 0.25
_STRONG_DBM = -85  # Above every device's sensitivity.
_MIN_DETECTION_RATE, _MIN_DETECTION_COUNT = 0.75, 5


def build_survey_profile(survey: Survey, points: ReferencePoints) -> SurveyProfile:
    """Return the profile of `survey`, whose reference `points` are in the model's frame."""
    regions = tuple(_compute_detection_regions(points))
    return SurveyProfile(compute_floor_coverage(survey), regions, build_bloom_filter(survey))


def compute_floor_coverage(survey: Survey) -> tuple[CoverageSummary, ...]:
    """Return the counts, spacing and extent of the survey points on each floor of `survey`."""
    floors = range(len(survey.floors))
    return tuple(_compute_coverage(survey.xy[survey.floor_index == floor]) for floor in floors)


def _compute_coverage(xy: NDArray[np.float64]) -> CoverageSummary:
    points = xy[np.unique(np.round(xy / _SURVEY_POINT_GRID_SIZE), axis=0, return_index=True)[1]]
    neighbor_distances = KDTree(points).query(points, 2)[0][:, 1]
    spacing = round(float(np.median(neighbor_distances)), 1) if len(points) > 1 else None
    width, depth = np.ptp(xy, axis=0).round(1).tolist()
    return CoverageSummary(len(xy), len(points), spacing, width, depth)


def _compute_detection_regions(points: ReferencePoints) -> Iterator[DetectionRegion]:
    """Yield the largest disc with a high detection rate around each transmitter's RSSI peak."""
    aggregation, margin_db = points.build_aggregation_matrix(), points.dataset.rssi.copy()
    margin_db.data = np.maximum(margin_db.data - _STRONG_DBM + 1, 0)
    # The pseudocount keeps a point with a single outlier reading from being the peak.
    mean_margin_db = sparse.diags_array(1 / (points.scan_counts + 1)) @ aggregation @ margin_db
    detection_counts = (aggregation @ (margin_db > 0)).T.tocsr()
    for transmitter, peak in enumerate(mean_margin_db.argmax(axis=0)):
        floor, centre = int(points.floor[peak]), np.round(points.xy[peak])
        indices = np.flatnonzero(points.floor == floor)
        distances = np.linalg.norm(points.xy[indices] - centre, axis=1)
        indices, distances = indices[distances.argsort()], np.sort(distances)
        detection_count = detection_counts[transmitter].toarray()[indices].cumsum()
        min_count = _MIN_DETECTION_RATE * points.scan_counts[indices].cumsum()
        radii = distances[detection_count >= min_count.clip(_MIN_DETECTION_COUNT)]
        if len(radii):
            x, y = map(int, centre)
            yield DetectionRegion(transmitter, floor, x, y, math.ceil(radii.max()) or 1)
