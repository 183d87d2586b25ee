import json

import numpy as np
import pytest

import hstsdk
from hstsdk import Localizer
from hstsdk.evaluation.predictions import compute_metrics, estimate_scans, predict_survey

TRUE_XY = (500_030, 4_400_015)


@pytest.fixture(scope="module")
def golden_localizer(extract_golden):
    return Localizer.load(extract_golden("hst-lite-3") / "model.onnx")


@pytest.fixture(scope="module")
def survey(extract_golden, tmp_path_factory):
    """A scan of one unknown transmitter, then the golden trajectory in reverse order of time."""
    steps = json.loads((extract_golden("hst-lite-3") / "scans.json").read_text())
    lines = ["scan,time,x,y,building,floor,device,id,rssi"]
    for index, step in enumerate([{"seconds": 0, "scan": {"unknown": -50}}, *reversed(steps)]):
        label = f"{index},{step['seconds']},{TRUE_XY[0]},{TRUE_XY[1]},B0,1,phone{index % 2}"
        lines += [f"{label},{name},{rssi}" for name, rssi in step["scan"].items()]
    path = tmp_path_factory.mktemp("predictions") / "survey.csv"
    path.write_text("\n".join(lines))
    return hstsdk.read_survey(path)


def test_scan_without_known_transmitter_is_rejected_and_not_scored(golden_localizer, survey):
    estimate = estimate_scans(golden_localizer, survey).loc[0]
    assert estimate.is_rejected
    assert estimate.drop("is_rejected").isna().all()
    predictions = predict_survey(golden_localizer, survey, "model")
    assert predictions.index.tolist() == list(range(1, len(survey)))
    assert predictions.device.tolist() == survey.devices[1:]


def test_rows_match_the_localizer_including_rejected_scans(golden_localizer, survey):
    predictions = predict_survey(golden_localizer, survey, "model")
    manifest = golden_localizer.manifest
    assert manifest.frame.metres_per_unit != 1
    assert 0 < compute_metrics(predictions).refused < len(predictions)
    for row in predictions.itertuples():
        status, position = golden_localizer.estimate_without_rejection(survey.scan(row.Index))
        assert (row.x, row.y, row.is_rejected) == (position.x, position.y, status == "outside")
        assert manifest.floors[row.floor].label == position.floor
        assert row.radius * manifest.frame.metres_per_unit == pytest.approx(position.accuracy)
        distance = np.hypot(position.x - TRUE_XY[0], position.y - TRUE_XY[1])
        assert row.error == pytest.approx(distance + 4 * abs(position.level - 1))
        assert row.is_within_radius == (distance <= row.radius)


def test_tracking_uses_one_tracker_per_device_in_time_order(golden_localizer, survey):
    predictions = predict_survey(golden_localizer, survey, "model", track=True)
    trackers = {device: golden_localizer.tracker() for device in survey.devices}
    for index in sorted(predictions.index, key=survey.seconds.__getitem__):
        tracker = trackers[survey.devices[index]]
        _, position = tracker.update_without_rejection(survey.scan(index), survey.seconds[index])
        assert (predictions.x[index], predictions.y[index]) == (position.x, position.y)
