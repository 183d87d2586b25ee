"""Calibration of a stub network whose errors are known."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hstsdk.architectures import ARCHITECTURES, Fix, Prior
from hstsdk.training.calibration import Calibration, calibrate, get_default_calibration
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.validation_split import ValidationSplit
from tests.support import build_dataset

POINT_COUNT = 100
X = 100.0 + np.arange(POINT_COUNT) * 2
RADIUS_SCALE = np.quantile(X, 0.68) / 10


def calibrate_stub(prior=None, confidence=0.5, ood_score=0.25, floor=0, distance=0, **fields):
    """Calibrate a network that predicts the origin of floor 0, with a spread of 10."""

    def predict_fix(rssi):
        ones = torch.ones(len(rssi), 1)
        xy = torch.zeros(len(rssi), 2)
        return Fix(ones * 0, xy, ones * confidence, ones * 10, ones * ood_score)

    network = SimpleNamespace(
        architecture=SimpleNamespace(prior=prior),
        site=SimpleNamespace(transmitters=20),
        predict_fix=predict_fix,
    )
    rssi = -30 - np.random.default_rng(0).random((POINT_COUNT, 20))
    rssi[::2, 0] = 0
    training = build_dataset(rssi, X, floor)
    training.xy[:, 1] = distance
    split = ValidationSplit(training, build_dataset(rssi, X, floor, **fields))
    return calibrate(network, split, DeviceRng(0, torch.device("cpu")))


def test_without_a_prior_the_radius_covers_68_percent():
    calibration = calibrate_stub()
    assert calibration.radius_scale == pytest.approx(RADIUS_SCALE)
    assert calibration.outside_threshold == 0.25
    summary = calibration.held_out
    assert (summary.scans, summary.floor_hit, summary.mean_error) == (POINT_COUNT, 1, X.mean())
    assert calibration.held_out_beacons is None


@pytest.mark.parametrize(
    ("relative_distance", "correction"), [(0, 1), (0.5, (1 - 0.8 / 4) ** 0.5), (2, 0.2**0.5)]
)
def test_radius_is_corrected_for_spacing_and_shrunk_to_the_prior(relative_distance, correction):
    calibration = calibrate_stub(Prior(2, 0.5), distance=relative_distance * 10 * RADIUS_SCALE)
    expected = (RADIUS_SCALE * correction) ** 0.8 * 2**0.2  # 100 points against 25.
    assert calibration.radius_scale == pytest.approx(expected, rel=1e-3)


def test_trajectory_survey_uses_its_prior_and_counts_segments():
    prior, ids = Prior(2, 0.5, for_trajectories=Prior(3, 0.9)), 1 + np.arange(POINT_COUNT) // 4
    calibration = calibrate_stub(prior, distance=500, timed_segment_ids=ids)
    assert calibration.radius_scale == pytest.approx((RADIUS_SCALE * 3) ** 0.5, rel=1e-3)
    assert calibration.outside_threshold == 0.9


@pytest.mark.parametrize(("ood_score", "expected"), [(0.25, 0.5), (0.75, 0.75), (1, 0.99)])
def test_threshold_lies_between_the_prior_and_the_maximum(ood_score, expected):
    assert calibrate_stub(Prior(2, 0.5), ood_score=ood_score).outside_threshold == expected


@pytest.mark.parametrize(("confidence", "expected"), [(16 / 17, 0.5), (0.6, 1), (0.9999, 0.2)])
def test_temperature_matches_the_confidence_to_the_hit_rate(confidence, expected):
    floor = (np.arange(POINT_COUNT) % 5 == 0).astype(int)  # The odds of a hit are 4.
    calibration = calibrate_stub(confidence=confidence, floor=floor)
    assert calibration.inverse_temperature == pytest.approx(expected)
    assert calibration.held_out.floor_hit == 0.8


def test_beacon_summary_covers_the_scans_that_detect_a_beacon():
    summary = calibrate_stub(beacons=(0,)).held_out_beacons
    assert (summary.scans, summary.mean_error) == (POINT_COUNT / 2, X[1::2].mean())


def test_default_calibration_is_the_prior():
    assert get_default_calibration(ARCHITECTURES["hst-lite"]) == Calibration(1.1, 0.5)
    assert get_default_calibration(ARCHITECTURES["cnnloc"]) == Calibration(2, 0.99)
