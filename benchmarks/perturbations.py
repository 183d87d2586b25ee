"""Survey perturbations: device offsets, environment drift, unknown transmitters and subsets."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from hstsdk import Survey
from hstsdk.core.transmitters import is_beacon

_STRONG_DBM = -45


def add_rssi_offset(survey: Survey, decibels: float) -> Survey:
    rssi = survey.rssi.copy()
    rssi.data = np.minimum(rssi.data + decibels, -1)
    return replace(survey, rssi=rssi)


def drop_transmitters(survey: Survey, fraction: float, seed: int) -> Survey:
    kept = np.delete(
        np.arange(len(survey.transmitters)), _sample_transmitters(survey, fraction, seed)
    )
    return survey.select_scans(range(len(survey)), kept)


def move_transmitters(survey: Survey, fraction: float, seed: int) -> Survey:
    """Permute the RSSI columns of a random `fraction` of the transmitters cyclically."""
    columns, moved = (
        np.arange(len(survey.transmitters)),
        _sample_transmitters(survey, fraction, seed),
    )
    columns[moved] = np.roll(moved, 1)
    return replace(survey, rssi=survey.rssi[:, columns])


def add_unknown_transmitters(survey: Survey, count: int) -> Survey:
    strong = sparse.csr_array(np.full((len(survey), count), _STRONG_DBM, np.float32))
    ids = (*survey.transmitters, *(f"unknown{n}" for n in range(count)))
    return replace(survey, transmitters=ids, rssi=sparse.hstack([survey.rssi, strong], "csr"))


def select_beacons(survey: Survey) -> Survey:
    return survey.select_scans(range(len(survey)), list(map(is_beacon, survey.transmitters)))


def select_buildings(survey: Survey, buildings: set[str]) -> Survey:
    floor_mask = np.array([floor.building in buildings for floor in survey.floors])
    return survey.select_scans(floor_mask[survey.floor_index])


def select_devices(survey: Survey, devices: set[str]) -> Survey:
    return survey.select_scans(np.isin(survey.devices, list(devices)))


def subsample_points(survey: Survey, spacing: float, seed: int) -> Survey:
    """Visit the points in random order, and keep those at least `spacing` from all kept points."""
    points, point_indices = _index_points(survey)
    neighbors = KDTree(points).query_ball_point(points, spacing - 1e-6)
    is_kept = np.zeros(len(points), bool)
    for index in np.random.default_rng(seed).permutation(len(points)):
        is_kept[index] = not is_kept[neighbors[index]].any()
    return survey.select_scans(is_kept[point_indices])


def limit_scans_per_point(survey: Survey, count: int) -> Survey:
    """Keep the first `count` scans of each point."""
    points, point_indices = _index_points(survey)
    rows = [np.flatnonzero(point_indices == index)[:count] for index in range(len(points))]
    return survey.select_scans(np.sort(np.concatenate(rows)))


def _index_points(survey: Survey) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the distinct points, with the floor as a distant third axis, and each scan's index."""
    positions = np.column_stack([survey.xy, 1e6 * survey.floor_index])
    return np.unique(positions, axis=0, return_inverse=True)


def _sample_transmitters(survey: Survey, fraction: float, seed: int) -> NDArray[np.int64]:
    count = len(survey.transmitters)
    return np.random.default_rng(seed).permutation(count)[: round(fraction * count)]
