"""kNN baselines that process one scan per call, for latency comparisons."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from benchmarks.knn import KnnConfig, compute_features
from hstsdk import Survey

type KnnEstimate = tuple[int, float, float]
"""The floor index, x and y."""

_CONFIG = KnnConfig(13, np.e, -105)


class _FingerprintDatabase:
    def __init__(self, survey: Survey) -> None:
        self._floor_index, self._xy = survey.floor_index, survey.xy
        self._columns = {name: column for column, name in enumerate(survey.transmitters)}
        self._features = compute_features(survey.rssi, _CONFIG.exponent, _CONFIG.min_rssi_dbm)

    def _encode_scan(self, scan: Mapping[str, float]) -> dict[int, float]:
        min_rssi_dbm, exponent, columns = _CONFIG.min_rssi_dbm, _CONFIG.exponent, self._columns
        return {
            columns[name]: (max(rssi - min_rssi_dbm, 1) / -min_rssi_dbm) ** exponent
            for name, rssi in scan.items()
            if name in columns
        }

    def _aggregate_neighbors(
        self, neighbors: NDArray[np.intp], distances: NDArray[np.floating]
    ) -> KnnEstimate:
        weights, neighbor_floors = 1 / (distances + 1e-6), self._floor_index[neighbors]
        floor_index = int(np.bincount(neighbor_floors, weights).argmax())
        weights *= neighbor_floors == floor_index
        x, y = (weights @ self._xy[neighbors] / weights.sum()).tolist()
        return floor_index, x, y


class InvertedIndex(_FingerprintDatabase):
    """Searches only the fingerprints that share a transmitter with the query."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        index = self._features.tocsc()
        spans = [slice(*span) for span in pairwise(index.indptr)]
        self._rows = [index.indices[span].astype(np.intp) for span in spans]
        self._values = [index.data[span].astype(np.float64) for span in spans]
        self._row_sums = self._features.sum(axis=1).astype(np.float64)

    def estimate(self, scan: Mapping[str, float]) -> KnnEstimate | None:
        if not (query := self._encode_scan(scan)):
            return None
        rows = np.concatenate([self._rows[column] for column in query])
        minima = [np.minimum(self._values[column], value) for column, value in query.items()]
        overlap = np.bincount(rows, np.concatenate(minima))
        candidates = np.flatnonzero(overlap > 0)
        distances = 1 - 2 * overlap[candidates] / (self._row_sums[candidates] + sum(query.values()))
        nearest = distances.argpartition(min(_CONFIG.k, len(distances)) - 1)[: _CONFIG.k]
        return self._aggregate_neighbors(candidates[nearest], distances[nearest].clip(0))


class ScikitLearn(_FingerprintDatabase):
    """A brute-force search over the dense feature matrix."""

    def __init__(self, survey: Survey) -> None:
        from sklearn.neighbors import NearestNeighbors

        super().__init__(survey)
        search = NearestNeighbors(n_neighbors=_CONFIG.k, metric="braycurtis", algorithm="brute")
        self._search = search.fit(self._features.toarray())

    def estimate(self, scan: Mapping[str, float]) -> KnnEstimate:
        query, row = self._encode_scan(scan), np.zeros((1, len(self._columns)), np.float32)
        row[0, list(query)] = list(query.values())
        (distances,), (neighbors,) = self._search.kneighbors(row)
        return self._aggregate_neighbors(neighbors, distances)
