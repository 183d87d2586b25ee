"""The default model's accuracy requirements, on the simulated campus."""

from functools import cache

import numpy as np
import pytest

import hstsdk
from benchmarks import perturbations
from benchmarks.knn import tune_knn
from hstsdk import Localizer
from hstsdk.evaluation.predictions import predict_survey

SURVEY, TEST = hstsdk.read_survey("demo"), hstsdk.read_survey("demo", "test")
PERTURBED_TESTS = {
    "higher RSSI": perturbations.add_rssi_offset(TEST, 10),
    "lower RSSI": perturbations.add_rssi_offset(TEST, -10),
    "missing transmitters": perturbations.drop_transmitters(TEST, 0.3, seed=0),
    "moved transmitters": perturbations.move_transmitters(TEST, 0.05, seed=0),
}


def expect_failure(reason):
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)


@cache
def compute_knn_error(perturbation):
    return tune_knn(SURVEY, PERTURBED_TESTS[perturbation])[1].mean_error


@pytest.fixture(scope="module")
def predict_scans(models):
    localizer = Localizer.load(models["pte"])
    return lambda survey: predict_survey(localizer, survey, "the demo")


@pytest.mark.parametrize(
    "perturbation",
    [
        "higher RSSI",
        "lower RSSI",
        "missing transmitters",
        pytest.param("moved transmitters", marks=expect_failure("2.00 m, and kNN has 1.91 m")),
    ],
)
def test_error_under_drift_is_below_tuned_knn(predict_scans, perturbation):
    error = predict_scans(PERTURBED_TESTS[perturbation]).error.mean()
    assert error < compute_knn_error(perturbation)


def test_error_with_moved_transmitters_is_within_10_percent_of_tuned_knn(predict_scans):
    error = predict_scans(PERTURBED_TESTS["moved transmitters"]).error.mean()
    assert error < 1.1 * compute_knn_error("moved transmitters")


@pytest.mark.parametrize(
    "max_coverage", [pytest.param(0.8, marks=expect_failure("the coverage is 80.2%")), 0.85]
)
def test_radius_coverage_on_a_coarse_grid_is_near_the_target(predict_scans, max_coverage):
    assert 0.6 < predict_scans(TEST).is_within_radius.mean() < max_coverage


def test_distance_error_increases_with_the_radius(predict_scans):
    distances = predict_scans(TEST).sort_values("radius").distance.to_numpy()
    first_quartile, *_, last_quartile = np.array_split(distances, 4)
    assert last_quartile.mean() > 1.2 * first_quartile.mean()


@expect_failure("the mean confidence is 0.88, and the floor hit rate 0.53")
def test_floor_confidence_is_calibrated_with_most_transmitters_missing(predict_scans):
    predictions = predict_scans(perturbations.drop_transmitters(TEST, 0.85, seed=0))
    hit_rate = predictions.is_floor_hit.mean()
    assert hit_rate < 0.95
    assert predictions.floor_confidence.mean() == pytest.approx(hit_rate, abs=0.1)


def test_floor_confidence_is_calibrated_on_beacon_only_scans(predict_scans):
    predictions = predict_scans(perturbations.select_beacons(TEST))
    is_hit, confidence = predictions.is_floor_hit, predictions.floor_confidence
    assert confidence.mean() == pytest.approx(is_hit.mean(), abs=0.04)
    assert confidence[~is_hit].mean() < confidence[is_hit].mean() - 0.1


def test_ten_strong_unknown_transmitters_do_not_change_rejections(predict_scans):
    for scans in (TEST, perturbations.select_beacons(TEST)):
        expected = predict_scans(scans).is_rejected
        assert expected.mean() <= 0.02
        actual = predict_scans(perturbations.add_unknown_transmitters(scans, 10)).is_rejected
        assert np.array_equal(actual, expected)


@pytest.mark.slow
def test_unsurveyed_building_is_rejected_as_outside(tmp_path):
    surveyed = {"Library", "Science"}
    hstsdk.train(perturbations.select_buildings(SURVEY, surveyed), tmp_path / "model")
    localizer = Localizer.load(tmp_path / "model")

    def compute_rejection_rate(buildings):
        scans = perturbations.select_buildings(TEST, buildings).scans()
        return np.mean([localizer.estimate(scan).status == "outside" for scan in scans])

    assert compute_rejection_rate({"Arts"}) >= 0.9
    assert compute_rejection_rate(surveyed) <= 0.02


def test_beacon_only_error_is_within_10_percent_of_a_beacon_only_model(predict_scans, tmp_path):
    manifest = hstsdk.train(perturbations.select_beacons(SURVEY), tmp_path / "model")
    assert manifest.held_out_beacons is None
    scans = perturbations.select_beacons(TEST)
    beacon_model_error = hstsdk.evaluate(tmp_path / "model", scans).mean_error
    assert predict_scans(scans).error.mean() < 1.1 * beacon_model_error
