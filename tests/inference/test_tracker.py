import json
import math
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hstsdk
from benchmarks import perturbations, tracking
from hstsdk import Localizer, ModelError, ScanError, SurveyError
from hstsdk.evaluation.predictions import predict_survey
from hstsdk.inference.runtimes.loader import open_model
from tests.support import run_cli

UNKNOWN_READINGS = {f"0b:00:00:00:00:{n:02x}": -50 for n in range(30)}


@pytest.fixture(scope="module")
def trajectory_survey():
    return hstsdk.read_survey("demo-walks")


@pytest.fixture(scope="module")
def scans(trajectory_survey):
    """One scan per second and 60 per floor, through three buildings."""
    return list(trajectory_survey.scans())


@pytest.fixture(scope="module")
def pte_localizer(models):
    return Localizer.load(models["pte"])


@pytest.fixture(scope="module")
def golden_onnx(extract_golden):
    return extract_golden("hst-lite-3") / "model.onnx"


@pytest.fixture(scope="module")
def golden_scans(golden_onnx):
    """The golden trajectory, without its sparse scans and those with unknown transmitters."""
    known = set(Localizer.load(golden_onnx).manifest.transmitters)
    steps = json.loads(golden_onnx.with_name("scans.json").read_text())
    return [step["scan"] for step in steps if len(step["scan"]) > 15 and known >= set(step["scan"])]


@pytest.fixture(scope="module", params=["golden", pytest.param("demo", marks=pytest.mark.slow)])
def localizer_and_scans(request, golden_onnx, golden_scans):
    """Models with the current filter. A golden export has the filter of its own release."""
    if request.param == "demo":
        return request.getfixturevalue("pte_localizer"), request.getfixturevalue("scans")
    return Localizer.load(golden_onnx.with_name("model")), golden_scans


def run_tracker(localizer, scans, time_delta_s=1.0):
    tracker = localizer.tracker()
    return tracker, [tracker.update(scan, time_delta_s * step) for step, scan in enumerate(scans)]


def compute_distance(first, second):
    return math.hypot(first.position.x - second.position.x, first.position.y - second.position.y)


def predict_single_and_tracked(localizer, survey):
    return [predict_survey(localizer, survey, "the demo", track) for track in (False, True)]


def make_outside_scan(scan):
    return dict(list(scan.items())[:1]) | UNKNOWN_READINGS


def test_runtimes_agree_on_a_trajectory(localizer, models, scans):
    _, actual = run_tracker(localizer, scans[40:80])
    _, expected = run_tracker(Localizer.load(models["directory"]), scans[40:80])
    assert actual[0] == localizer.estimate(scans[40])
    assert [e.position.floor for e in actual] == [e.position.floor for e in expected]
    assert max(map(compute_distance, actual, expected, strict=True)) < 0.5


def test_tracker_reduces_beacon_only_error_and_floor_changes(pte_localizer, trajectory_survey):
    survey = perturbations.select_beacons(trajectory_survey)
    single, tracked = predict_single_and_tracked(pte_localizer, survey)
    assert tracked.error.mean() < 0.92 * single.error.mean()
    assert tracking.count_false_floor_changes(survey, tracked) < 5
    assert tracking.count_false_floor_changes(survey, single) > 20
    assert 0.6 < tracked.is_within_radius.mean() < 0.82


def test_tracker_halves_the_jitter_of_a_stationary_device(pte_localizer):
    grid = perturbations.select_buildings(hstsdk.read_survey("demo"), {"Arts"})
    point_index = np.unique(np.c_[grid.xy, grid.floor_index], axis=0, return_inverse=True)[1]
    trajectories = [np.flatnonzero(point_index == index) for index in range(96)]
    survey = tracking.build_trajectory_survey(grid, trajectories, time_delta_s=2)
    single, tracked = (
        tracking.compute_mean_displacement(survey, predictions)
        for predictions in predict_single_and_tracked(pte_localizer, survey)
    )
    assert tracked < 0.5 * single


def test_tracker_adds_no_error_at_one_scan_per_30_s(pte_localizer, trajectory_survey):
    survey = tracking.downsample_trajectories(trajectory_survey, 30)
    single, tracked = predict_single_and_tracked(pte_localizer, survey)
    assert tracked.error.mean() < 1.01 * single.error.mean()


@pytest.mark.parametrize("index", [70, 400], ids=["another floor", "another building"])
def test_tracker_rejects_outlier_until_confirmed(pte_localizer, scans, index):
    _, estimates = run_tracker(pte_localizer, [*scans[:10], scans[index], scans[index], scans[10]])
    assert {(e.position.building, e.position.floor) for e in estimates} == {("Library", "0")}
    assert estimates[10].position.floor_confidence <= estimates[9].position.floor_confidence

    for outliers in (scans[index : index + 3], [scans[index]] * 3):
        tracked = run_tracker(pte_localizer, scans[:10] + outliers)[1][-1]
        single = pte_localizer.estimate(outliers[-1])
        assert tracked.position.floor == single.position.floor
        assert compute_distance(tracked, single) < single.position.accuracy


def test_repeated_scan_is_applied_once(localizer_and_scans):
    localizer, scans = localizer_and_scans
    (reference, estimates), (tracker, _) = (run_tracker(localizer, scans[:10]) for _ in range(2))
    assert [tracker.update(scans[9], seconds) for seconds in (9, 10, 12)] == [estimates[-1]] * 3
    assert tracker.update(scans[13], 13) == reference.update(scans[13], 13)


def test_rejected_scans_leave_the_state_unchanged(localizer_and_scans):
    localizer, scans = localizer_and_scans
    reference, tracker = (run_tracker(localizer, scans[:10])[0] for _ in range(2))
    rejected_scans = {}, UNKNOWN_READINGS, make_outside_scan(scans[-1])
    statuses = [tracker.update(scan, 10).status for scan in rejected_scans]
    assert statuses == ["empty", "outside", "outside"]
    assert tracker.update(scans[11], 11) == reference.update(scans[11], 11)


def test_one_known_transmitter_suffices_without_outside_detection(golden_onnx, golden_scans):
    scans = [golden_scans[0], make_outside_scan(golden_scans[0])]
    for detect_outside, expected in ((True, "outside"), (False, "ok")):
        _, estimates = run_tracker(Localizer.load(golden_onnx, detect_outside), scans)
        assert [estimate.status for estimate in estimates] == ["ok", expected]


@pytest.mark.parametrize("seconds", [300, -300, 1e300])
def test_tracker_reinitializes_after_large_time_delta(localizer_and_scans, seconds):
    localizer, scans = localizer_and_scans
    tracker, _ = run_tracker(localizer, scans[:10])
    assert tracker.update(scans[70], seconds) == localizer.estimate(scans[70])


def test_tracker_advances_with_zero_time_deltas(pte_localizer, scans):
    tracked = run_tracker(pte_localizer, scans[:60], time_delta_s=0)[1][-1]
    single = pte_localizer.estimate(scans[59])
    assert compute_distance(tracked, single) < 2 * single.position.accuracy


def test_trackers_are_independent_and_reset_clears_the_state(localizer_and_scans):
    localizer, scans = localizer_and_scans
    tracker, expected = run_tracker(localizer, scans[:10])
    run_tracker(localizer, scans[-10:])
    tracker.reset()
    assert [tracker.update(scan, step) for step, scan in enumerate(scans[:10])] == expected


@given(st.lists(st.tuples(st.integers(0, 1079), st.floats(-40, 40) | st.floats(-1e12, 1e12))))
def test_positions_are_bounded_for_any_sequence(pte_localizer, trajectory_survey, scans, steps):
    tracker = pte_localizer.tracker()
    min_xy, max_xy = trajectory_survey.xy.min(axis=0) - 15, trajectory_survey.xy.max(axis=0) + 15
    for index, seconds in steps:
        position = tracker.update(scans[index], seconds).position
        assert (min_xy < (position.x, position.y)).all()
        assert (max_xy > (position.x, position.y)).all()
        assert 0 < position.accuracy < 50
        assert 0 <= position.floor_confidence <= 1


@pytest.mark.parametrize("seconds", [math.nan, math.inf, None, "12"])
def test_time_must_be_a_finite_number(golden_onnx, golden_scans, seconds):
    with pytest.raises(ScanError, match="number of seconds"):
        Localizer.load(golden_onnx).tracker().update(golden_scans[0], seconds)


def test_export_without_a_tracker_still_estimates(golden_onnx, golden_scans):
    manifest, runtime = open_model(golden_onnx)
    localizer = Localizer(replace(manifest, tracker_state=0), runtime)
    assert localizer.estimate(golden_scans[0]).position
    with pytest.raises(ModelError, match="export it again"):
        localizer.tracker()


def test_locate_tracks_timed_lines(golden_onnx, golden_scans):
    model = golden_onnx.with_suffix(".pte")
    lines = [{"seconds": step, "scan": scan} for step, scan in enumerate(golden_scans[:5])]
    lines[2] = {"seconds": 2} | golden_scans[2]
    text = "\n".join(map(json.dumps, [*lines, golden_scans[5]]))
    run = run_cli("locate", model, "-", "--track", input=text)
    expected = run_tracker(Localizer.load(model), golden_scans[:5])[1]
    assert list(map(json.loads, run.stdout.splitlines())) == list(map(asdict, expected))
    assert run.stderr.startswith("error: stdin, line 6: no time")


def test_evaluate_tracks_each_trajectory_in_time_order(models, trajectory_survey):
    run = run_cli("evaluate", models["onnx"], "demo-walks", "--track", "--json")
    order = np.random.default_rng(0).permutation(len(trajectory_survey))
    shuffled = trajectory_survey.select_scans(order)
    tracked = hstsdk.evaluate(models["onnx"], shuffled, track=True)
    assert json.loads(run.stdout)["mean_error"] == pytest.approx(tracked.mean_error)
    assert tracked.mean_error != hstsdk.evaluate(models["onnx"], trajectory_survey).mean_error


def test_evaluate_cannot_track_without_times(golden_onnx, corridor):
    with pytest.raises(SurveyError, match="72 scans without a time"):
        hstsdk.evaluate(golden_onnx, corridor, track=True)
