import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import hstsdk
from benchmarks.knn import evaluate_knn_grid


def write_random_survey(path, scan_count, transmitters, seed):
    """Write scans on two floors. RSSI is not rounded, so that no two distances are tied."""
    rng = np.random.default_rng(seed)
    xy, level = rng.random((scan_count, 2)) * 30, rng.integers(2, size=scan_count)
    indices = np.array(transmitters)
    distance = np.hypot(xy[:, :1] - 10 * (indices % 4), xy[:, 1:] - 10 * (indices // 4))
    loss_db = 35 * np.log10(1 + distance) + 8 * (level[:, None] != indices % 2)
    rssi = -45 - loss_db + rng.normal(0, 5, distance.shape)
    header = ",".join(["x", "y", "floor", *(f"ap{index}" for index in indices)])
    table = np.column_stack([xy, level, np.where(rssi > -100, rssi, 100)])
    np.savetxt(path, table, "%.6g", ",", header=header, comments="")
    return hstsdk.read_survey(path)


def compute_dense_features(survey, transmitters, config):
    rssi = np.array([[scan.get(name, np.nan) for name in transmitters] for scan in survey.scans()])
    normalized = np.maximum(rssi - config.min_rssi_dbm, 1) / -config.min_rssi_dbm
    return np.nan_to_num(normalized**config.exponent)


def test_knn_baseline_matches_scikit_learn_for_every_config(tmp_path):
    survey = write_random_survey(tmp_path / "train.csv", 150, range(14), seed=0)
    test = write_random_survey(tmp_path / "test.csv", 40, range(2, 16), seed=1)
    results = dict(evaluate_knn_grid(survey, test))
    assert len(results) == 42
    assert min(summary.floor_hit for summary in results.values()) < 1
    for config, actual in results.items():
        database, queries = (
            compute_dense_features(split, survey.transmitters, config) for split in (survey, test)
        )
        classifier = KNeighborsClassifier(config.k, weights="distance", metric="braycurtis")
        floors = classifier.fit(database, survey.floor_index).predict(queries)
        errors = 4.0 * (floors != test.floor_index)
        for index, (distances, neighbors) in enumerate(
            zip(*classifier.kneighbors(queries), strict=True)
        ):
            weights = (survey.floor_index[neighbors] == floors[index]) / distances
            xy = np.average(survey.xy[neighbors], axis=0, weights=weights)
            errors[index] += np.linalg.norm(xy - test.xy[index])
        assert actual.floor_hit == np.mean(floors == test.floor_index), config
        assert actual.mean_error == pytest.approx(errors.mean(), rel=1e-4), config
