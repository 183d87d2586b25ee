"""The baseline: weighted k-nearest neighbors over the training fingerprints."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hstsdk import Survey
from hstsdk.evaluation.metrics import ErrorSummary, PositionErrors

_NEIGHBOR_COUNTS = (1, 3, 5, 9, 13, 21, 45)
_EXPONENTS = (1, np.e, 4)
_MIN_RSSI_DBM = (-96, -105)


@dataclass(frozen=True)
class KnnConfig:
    k: int
    exponent: float
    min_rssi_dbm: float

    def __str__(self) -> str:
        return f"{self.k}, {'e' if self.exponent == np.e else self.exponent}, {self.min_rssi_dbm}"


def tune_knn(survey: Survey, test: Survey) -> tuple[KnnConfig, ErrorSummary]:
    """Return the best of 42 configs. It is selected on `test`, which favours the baseline."""
    return min(evaluate_knn_grid(survey, test), key=lambda result: result[1].mean_error)


def evaluate_knn_grid(survey: Survey, test: Survey) -> Iterator[tuple[KnnConfig, ErrorSummary]]:
    """Yield each config's errors on the scans of `test` that detect a transmitter of `survey`."""
    test_rssi = _align_columns(survey, test)
    mask = np.diff(test_rssi.indptr) > 0
    true_floors = [test.floors[index] for index in test.floor_index[mask]]
    for exponent, min_rssi_dbm in product(_EXPONENTS, _MIN_RSSI_DBM):
        database = compute_features(survey.rssi, exponent, min_rssi_dbm)
        queries = compute_features(test_rssi[mask], exponent, min_rssi_dbm)
        neighbors, distances = _find_neighbors(database, queries, max(_NEIGHBOR_COUNTS))
        for k in _NEIGHBOR_COUNTS:
            weights = 1 / (distances[:, :k] + 1e-6)
            floor_index, xy = _aggregate_neighbors(survey, neighbors[:, :k], weights)
            floors = [survey.floors[index] for index in floor_index]
            errors = PositionErrors.from_offsets(xy - test.xy[mask], true_floors, floors)
            yield KnnConfig(k, exponent, min_rssi_dbm), errors.compute_summary()


def compute_features(
    rssi: sparse.csr_array, exponent: float, min_rssi_dbm: float
) -> sparse.csr_array:
    """Scale `rssi` from [`min_rssi_dbm`, 0] dBm to (0, 1], and raise it to `exponent`."""
    features = rssi.copy()
    features.data = ((rssi.data.clip(min_rssi_dbm + 1) - min_rssi_dbm) / -min_rssi_dbm) ** exponent
    return features


def _align_columns(survey: Survey, test: Survey) -> sparse.csr_array:
    """Return the RSSI matrix of `test` with the transmitter columns of `survey`."""
    is_same_id = np.array(test.transmitters)[:, None] == np.array(survey.transmitters)
    return test.rssi @ sparse.csr_array(is_same_id, dtype=np.float32)


def _find_neighbors(
    database: sparse.csr_array, queries: sparse.csr_array, count: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the indices and Sørensen distances of the `count` rows nearest to each query."""
    inverted_index, row_sums = database.T.tocsr(), database.sum(axis=1)
    count = min(count, len(row_sums))
    neighbors, neighbor_distances = [], []
    for query in queries:
        postings = inverted_index[query.indices]
        minima = np.minimum(postings.data, query.data.repeat(np.diff(postings.indptr)))
        overlap = np.bincount(postings.indices, minima, len(row_sums))
        distances = (1 - 2 * overlap / (row_sums + query.data.sum())).clip(0)
        nearest = np.argpartition(distances, count - 1)[:count]
        neighbors.append(nearest[np.argsort(distances[nearest])])
        neighbor_distances.append(distances[neighbors[-1]])
    return np.array(neighbors), np.array(neighbor_distances)


def _aggregate_neighbors(
    survey: Survey, neighbors: NDArray[np.int64], weights: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the floor by weighted vote, and the weighted mean of the `neighbors` on it."""
    neighbor_floors = survey.floor_index[neighbors]
    votes = np.einsum("sk,skf->sf", weights, np.eye(len(survey.floors))[neighbor_floors])
    floor_index = votes.argmax(axis=1)
    weights = weights * (neighbor_floors == floor_index[:, None])
    xy = np.einsum("sk,skd->sd", weights, survey.xy[neighbors]) / weights.sum(axis=1)[:, None]
    return floor_index, xy
