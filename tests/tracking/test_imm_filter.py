"""The filter's arithmetic, on synthetic evidence."""

import math

import pytest
import torch

from hstsdk.tracking.config import TrackerConfig
from hstsdk.tracking.imm_filter import STATE_SIZE, TrackingFilter
from hstsdk.tracking.state import STATE_WIDTHS, FilterState


def make_evidence(x, floor=0, accuracy=2, confidence=1, ood_score=0, candidates=()):
    return [floor, x, 0, accuracy, confidence, ood_score, *candidates]


def run_filter(*scans, time_delta_s=1, metres_per_unit=1, **config):
    """Return the state after `scans`, with a float for each field: x for a vector."""
    tracking_filter = TrackingFilter(metres_per_unit, TrackerConfig(**config))
    state, gap = torch.zeros(1, STATE_SIZE), torch.tensor([[float(time_delta_s)]])
    for evidence in scans:
        state = tracking_filter(torch.tensor([evidence], dtype=torch.float32), state, gap)
    return FilterState(*(column[0, 0].item() for column in state.split(STATE_WIDTHS, 1)))


def test_first_scan_initializes_the_state():
    state = run_filter(make_evidence(7, floor=3, confidence=0.75, ood_score=0.25))
    variance = 0.5 * (4 + 0.005 * 2**2 + 2**2 * (0.3 + 8 * 0.25))
    assert state == pytest.approx((3, 7, 2, 0.75, 0.25, 0, variance, 0.05, 0, 0, 7))


@pytest.mark.parametrize(("walking_prior", "process_noise"), [(0, 0.001 * 2**2 * 2), (1, 6.6**2)])
def test_single_mode_is_a_kalman_filter(walking_prior, process_noise):
    state = run_filter(
        make_evidence(0),
        make_evidence(3),
        time_delta_s=2,
        walking_prior=walking_prior,
        adaptive_noise_factor=0,
        deadband_m2=1e-12,
    )
    noise = 4 + 0.305 * 2**2
    prior_variance = 0.5 * noise + process_noise
    gain = prior_variance / (prior_variance + noise)
    assert state.xy == pytest.approx(3 * gain, rel=1e-5)
    assert state.variance == pytest.approx((1 - gain) * prior_variance, rel=1e-5)
    assert state.velocity == pytest.approx(walking_prior * 0.2 * gain * 3 / 2, rel=1e-5)


def test_mode_posterior_follows_the_student_t_likelihoods():
    noise = 4 + 0.305 * 2**2
    variances = 1.5 * noise + 0.001 * 2**2, 1.5 * noise + 3.3**2
    stationary, walking = ((1 + 4**2 / (0.16 * v)) ** -3 / v for v in variances)
    expected = 0.05 * walking / (0.95 * stationary + 0.05 * walking)
    state = run_filter(make_evidence(0), make_evidence(4))
    assert state.walking_probability == pytest.approx(expected, rel=1e-5)


def test_deadband_halves_a_step_of_its_length():
    scans = make_evidence(0), make_evidence(3)
    step = run_filter(*scans, deadband_m2=1e-12).xy
    assert run_filter(*scans, deadband_m2=step**2).xy == pytest.approx(step / 2)


def test_constant_motion_selects_the_walking_mode():
    state = run_filter(*(make_evidence(4 * step) for step in range(30)), time_delta_s=3)
    assert state.walking_probability > 0.9
    assert 0.5 < state.velocity < 4 / 3
    assert state.xy == pytest.approx(4 * 29, abs=0.5)


@pytest.mark.parametrize(("x", "is_outlier"), [(11.9, False), (12.1, True)])
def test_gate_radius_depends_on_the_speed_and_both_radii(x, is_outlier):
    state = run_filter(make_evidence(0), make_evidence(x))  # 2 m/s * 1 s + 2.5 * (2 m + 2 m)
    assert (state.xy == 0) == is_outlier
    assert state.outlier_score == pytest.approx(is_outlier * (1 + 1 / 30))
    assert state.coasting_time_s == is_outlier


@pytest.mark.parametrize(
    ("confidence", "x_increment", "time_delta_s", "required_count"),
    [(1, 0.1, 1, 2), (0.5, 0.1, 1, 3), (1, 0, 1, 3), (1, 0.1, 30, 1)],
    ids=["confident", "uncertain", "repeated", "delayed"],
)
def test_floor_changes_once_confirmed(confidence, x_increment, time_delta_s, required_count):
    scans = [make_evidence(0)]
    scans += [make_evidence(1 + i * x_increment, 1, 2, confidence) for i in range(required_count)]
    assert run_filter(*scans[:-1], time_delta_s=time_delta_s).floor == 0
    assert run_filter(*scans, time_delta_s=time_delta_s).floor == 1


def test_unconfirmed_floor_lowers_the_confidence():
    state = run_filter(make_evidence(0), make_evidence(1, floor=1, confidence=0.8))
    assert state.floor_confidence == pytest.approx((1 + 0.2) / 2)


def test_repeated_scan_only_advances_the_coasting_time():
    scans = make_evidence(0), make_evidence(3)
    assert run_filter(*scans, scans[-1]) == run_filter(*scans)._replace(coasting_time_s=1)


@pytest.mark.parametrize(("time_delta_s", "equivalent_s"), [(0, 0.5), (-3, 3)])
def test_time_delta_is_made_positive_and_clamped(time_delta_s, equivalent_s):
    scans = make_evidence(0), make_evidence(3)
    expected = run_filter(*scans, time_delta_s=equivalent_s)
    assert run_filter(*scans, time_delta_s=time_delta_s) == expected


def test_state_expires_after_the_maximum_time_delta():
    scans, expected = (make_evidence(0), make_evidence(3)), run_filter(make_evidence(3))
    assert run_filter(*scans, time_delta_s=121) == expected
    assert run_filter(*scans, time_delta_s=119) != expected


def test_higher_ood_score_lowers_the_gain():
    low, high = (run_filter(make_evidence(0), make_evidence(3, ood_score=s)) for s in (0, 0.4))
    assert 0 < high.xy < low.xy


def test_result_in_metres_is_independent_of_the_survey_unit():
    metric = run_filter(make_evidence(0), make_evidence(3))
    scaled = run_filter(make_evidence(0), make_evidence(12), metres_per_unit=0.25)
    assert (scaled.xy / 4, scaled.variance) == pytest.approx((metric.xy, metric.variance))


def test_candidates_near_the_prediction_get_more_weight():
    candidates = (0, 0, 10, 0, 0.5, 0.5)
    scans = [make_evidence(x, candidates=candidates) for x in (0, 5)]
    plain = run_filter(make_evidence(0), make_evidence(5))
    assert 0 < run_filter(*scans).xy < plain.xy
    assert run_filter(*scans, candidate_bandwidth=math.inf) == pytest.approx(plain)
