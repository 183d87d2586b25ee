"""Anyplace Logger and GetSensorData logs. The samples here are synthetic."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from hstsdk import SurveyError, read_survey
from tests.support import BEACON

MAC_1, MAC_2, MAC_3 = (f"0a:00:00:00:00:0{n}" for n in (1, 2, 3))
COMMENT = "# Timestamp, X, Y, HEADING, MAC Address of AP, RSS, Floor, BUID\n"
ANYPLACE = f"""{COMMENT}1000 35.1 33.3 90.5 {MAC_1} -50 -1 hall
2000 35.1001 33.3 90.5 {MAC_1} -60 -1 hall
1000 35.1 33.3 90.5 {MAC_2} -70 -1 hall
{COMMENT}2000 35.1001 33.3 90.5 {MAC_2} -65 -1 hall
"""
FRAME = "BLE4;{};iBeacon;E4:00:00:00:00:01;{};0;1;42;F7826DA6-4FA2-4E98-8024-BC5B71E0893E\n"
GETSENSORDATA = f"""% LogFile created by the 'GetSensorData' App for Android.
% Manufacturer:  \tAcme
% Model:         \tOne
ACCE;0.1;100.1;0.1;0.2;9.8;3
WIFI;5.0;105.0;Hall;{MAC_1};2412;-40
POSI;10.0;1;40.0;-7.0;2;80
{FRAME.format(11.0, -40)}{FRAME.format(13.5, -70)}{FRAME.format(14.5, -75)}\
BLE4;14.6;Eddystone;E4:00:00:00:00:02;-60;0102
WIFI;15.0;115.0;Hall; east;{MAC_1};2412;-50
WIFI;15.001;109.0;Cached;{MAC_2};2412;-55
WIFI;15.001;115.0;Home_nomap;{MAC_3};2412;-58
WIFI;25.0;125.0;Old format;{MAC_2};-60
POSI;30.0;2;40.0004;-7.0;2;80
WIFI;35.0;135.0;Stairs;{MAC_1};2412;-70
POSI;40.0;3;40.0004;-7.0;3;80
WIFI;45.0;145.0;Hall;{MAC_1};2412;-80
"""


def compute_latitudes(survey):
    return Transformer.from_crs(survey.crs, "EPSG:4326").transform(*survey.xy.T)[0]


@pytest.mark.parametrize(
    ("content", "building"),
    [
        (ANYPLACE, "hall"),
        (ANYPLACE.replace(COMMENT, "").replace(" hall", "").replace("\n", "\r\n"), ""),
        (ANYPLACE + f"3000 35.1 33.3 90.5 {MAC_1} -6", "hall"),
        (ANYPLACE + f"3000 35.1 33.3 90.5 {MAC_1} -60 -1 ha", "hall"),
    ],
    ids=["comments", "older", "truncated reading", "truncated building"],
)
def test_anyplace_log_variants_give_the_same_survey(read_content, content, building):
    survey = read_content(content)
    assert list(survey.scans()) == [{MAC_1: -50, MAC_2: -70}, {MAC_1: -60, MAC_2: -65}]
    assert [(floor.building, floor.label) for floor in survey.floors] == [(building, "-1")]
    assert compute_latitudes(survey) == pytest.approx([35.1, 35.1001], abs=1e-9)


@pytest.mark.parametrize(
    "content",
    [
        GETSENSORDATA,
        GETSENSORDATA + "WIFI;50.0;15",
        GETSENSORDATA.replace("Hall", "Caf\xe9").encode("latin-1"),
    ],
    ids=["clean", "truncated", "latin-1 name"],
)
def test_getsensordata_positions_are_interpolated_between_waypoints(read_content, content):
    survey = read_content(content)
    assert list(survey.scans()) == [{MAC_1: -50, BEACON: -72.5}, {MAC_2: -60}]
    assert compute_latitudes(survey) == pytest.approx([40.0001, 40.0003], abs=1e-9)
    assert [(floor.building, floor.label) for floor in survey.floors] == [("80", "2")]
    assert set(survey.devices) == {"Acme One"}
    assert any("dropped 3 scans not between two waypoints" in note for note in survey.notes)


def test_getsensordata_without_wifi_has_one_scan_per_second(read_content):
    survey = read_content(re.sub("WIFI.*\n", "", GETSENSORDATA))
    assert [scan[BEACON] for scan in survey.scans()] == [-40, -70, -72.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ANYPLACE.replace(" -60 -1 hall", ""), "line 3: 5 fields"),
        (ANYPLACE.replace("-70", "70"), "line 4, column rssi: found '70'"),
        (ANYPLACE + f"3000 0.0 0.0 0 {MAC_1} -50 -1 hall\n", "line 7: latitude 0, longitude 0"),
        (GETSENSORDATA.replace("40.0;-7.0", "north;-7.0"), "line 6: a POSI line"),
        (GETSENSORDATA.replace("2412;-50", "2412"), "line 11: a WIFI line"),
        (re.sub("POSI.*\n", "", GETSENSORDATA), "no scan lies between two POSI waypoints"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_log_error_has_file_location_and_cause(read_content, content, message):
    with pytest.raises(SurveyError, match=r"survey\.csv.*" + re.escape(message)):
        read_content(content)


def test_rssi_that_rounds_to_the_missing_value_is_dropped(read_content):
    assert next(read_content(ANYPLACE.replace("-50", "-126.99999999")).scans()) == {MAC_2: -70}


@pytest.mark.filterwarnings("error")
@given(st.sampled_from([ANYPLACE, GETSENSORDATA]), st.data())
def test_corrupt_log_is_rejected_or_gives_valid_scans(read_content, log, data):
    start = data.draw(st.integers(0, len(log)))
    end = data.draw(st.integers(start, start + 12))
    patch = data.draw(st.sampled_from([b"", b";", b" ", b"\n", b"nan", b"1e999", b"\xff", b"\0"]))
    try:
        survey = read_content(log[:start].encode() + patch + log[end:].encode())
    except SurveyError as error:
        assert "survey.csv" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(survey.xy).all()
        assert ((survey.rssi.data > -127) & (survey.rssi.data < 0)).all()


@pytest.mark.parametrize(
    ("log", "scans", "floors"),
    [
        ("anyplace_mall/floor0.rss-log.gz", 942, 1),
        ("anyplace_mall", 942 + 1_072, 2),
        ("getsensordata/T05_07.txt.gz", 17, 1),
    ],
)
def test_real_logs_have_the_expected_counts(real_data, log, scans, floors):
    survey = read_survey(real_data / "logs" / log)
    assert (len(survey), len(survey.floors)) == (scans, floors)
