import numpy as np
import pytest

from hstsdk import SurveyError, limits
from hstsdk.core.floors import Floor
from hstsdk.survey.builder import ScanLabel, SurveyBuilder
from hstsdk.survey.dataset import ScanMetadata
from tests.support import list_fingerprints


def make_label(x, line=1, waypoint_line=0):
    return ScanLabel((x, 0.1 + 0.2), Floor("A", "1", 1), ScanMetadata(), line, waypoint_line)


def test_readings_are_normalized_and_filtered():
    builder = SurveyBuilder("log")
    scan = builder.add_scan(make_label(3, line=7))
    builder.add_reading(7, scan, "0A-0B-0C-01-02-03", -70)
    builder.add_reading(8, scan, "a:b:c:1:2:3", -50.5)
    builder.add_reading(9, scan, "02:00:00:00:00:00", -40)
    builder.add_reading(10, scan, "stale", -40, age_ms=5001)
    builder.add_reading(11, scan, "private", -40, ssid="Home_nomap")
    survey = builder.build(is_geographic=False)
    assert list_fingerprints(survey) == [("A", "1", [3, 0.1 + 0.2], {"0a:0b:0c:01:02:03": -50.5})]
    assert survey.get_source_location(0) == ("log", 7)
    assert survey.notes == (
        "log: dropped 1 reading over 5,000 ms old",
        "log: dropped 1 reading of networks named _nomap",
    )


def test_error_in_an_interpolated_position_cites_the_waypoint():
    builder = SurveyBuilder("log")
    for label in [*map(make_label, range(9)), make_label(9000, line=50, waypoint_line=40)]:
        builder.add_reading(label.line, builder.add_scan(label), "ap1", -50)
    with pytest.raises(SurveyError, match="log, line 40: the position 9000"):
        builder.build(is_geographic=False)


def test_reading_limit_error_has_the_exact_line(monkeypatch):
    monkeypatch.setattr(limits, "MAX_READINGS", 3)
    builder, zeros = SurveyBuilder("log"), np.zeros(5, int)
    builder.add_reading(1, builder.add_scan(make_label(0)), "ap1", -50)
    with pytest.raises(SurveyError, match="log, line 4: over 3 readings"):
        builder.add_readings(np.arange(2, 7), zeros, zeros, zeros - 50)
