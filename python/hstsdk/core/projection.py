"""Coordinate reference systems. pyproj is imported on first use, because it loads slowly."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hstsdk.core.coordinate_frame import (
    WGS84,
    CoordinateFrame,
    Georeference,
    Points,
    compute_quadratic_terms,
)
from hstsdk.errors import SurveyError

_MIN_HALF_EXTENT = 100.0  # Keeps the fit well posed for a survey of one point.


def is_planar(crs: str) -> bool:
    """Return whether the coordinates of `crs` are lengths."""
    with _use_pyproj(crs) as pyproj:
        return bool(pyproj.CRS(crs).is_projected)


def transform_points(points: Points, source_crs: str, target_crs: str) -> Points:
    """Transform `points` from `source_crs` to `target_crs`, with east before north in both."""
    with _use_pyproj(target_crs if source_crs == WGS84 else source_crs) as pyproj:
        transformer = pyproj.Transformer.from_crs(source_crs, target_crs, always_xy=True)
        return np.column_stack(transformer.transform(points[:, 0], points[:, 1], errcheck=True))


def fit_frame(positions: Points, crs: str | None) -> CoordinateFrame:
    """Return a frame centred on `positions`, georeferenced if their planar `crs` is known."""
    origin = np.round((positions.min(axis=0) + positions.max(axis=0)) / 2)
    if not crs:
        return CoordinateFrame(tuple(origin.tolist()))
    steps = np.linspace(-1, 1, 5) * max(np.abs(positions - origin).max(), _MIN_HALF_EXTENT)
    offsets = np.array([(x, y) for x in steps for y in steps])
    longitude, latitude = transform_points(origin + offsets, crs, WGS84).T

    terms = np.array([compute_quadratic_terms(x, y) for x, y in offsets])
    degrees = np.column_stack([latitude, np.unwrap(longitude, period=360)])
    to_latitude, to_longitude = map(tuple, np.linalg.lstsq(terms, degrees)[0].T.tolist())
    with _use_pyproj(crs) as pyproj:
        corners = longitude[0], latitude[0], longitude[-1], latitude[-1]
        diagonal_m = pyproj.Geod(ellps="WGS84").inv(*corners)[2]
    scale = diagonal_m / float(np.linalg.norm(offsets[-1] - offsets[0]))
    return CoordinateFrame(tuple(origin.tolist()), Georeference(to_latitude, to_longitude, scale))


@contextmanager
def _use_pyproj(crs: str) -> Iterator[Any]:
    import pyproj

    try:
        yield pyproj
    except pyproj.exceptions.ProjError as cause:
        raise SurveyError(f"crs {crs}: unknown, or the survey lies outside it") from cause
