"""Optional positions, source locations and subsets."""

import numpy as np
import pytest

from hstsdk import SurveyError, read_survey
from hstsdk.survey.loading import read_scans
from hstsdk.survey.trajectories import Waypoint, group_trajectories, interpolate_waypoints
from tests.support import list_fingerprints, run_python


@pytest.fixture
def paths(tmp_path):
    wide, long = tmp_path / "wide.csv", tmp_path / "long.csv"
    wide.write_text("x,y,floor,time,ap1,ap2\n0,0,1,1,-50,\n\n1,0,1,2,,\n2,0,2,3,-55,-60\n")
    long.write_text(
        "Title\nscan,x,y,floor,time,id,rssi\na,5,0,1,9,ap3,-70\nb,6,0,1,0,ap1,-40\na,5,0,1,9,ap1,-45\n"
    )
    return [str(wide), str(long)]


def test_source_locations_survive_merging_and_selection(paths):
    wide, long = paths
    survey = read_survey([read_survey(paths), wide]).select_scans([5, 3, 2, 0])
    locations = [survey.get_source_location(index) for index in range(len(survey))]
    assert locations == [(wide, 5), (long, 4), (long, 3), (wide, 2)]
    assert read_survey("demo-walks").get_source_location(7) == ("demo-walks", 0)


def test_trajectories_do_not_span_files(paths):
    trajectories = group_trajectories(read_survey([*paths, paths[0]]))
    assert [scans.tolist() for scans in trajectories] == [[0, 1], [3, 2], [4, 5]]


def test_selection_drops_empty_scans_transmitters_and_floors(paths):
    survey = read_survey(paths, crs="EPSG:32632")
    subset = survey.select_scans(survey.levels == 1, [False, True, True])
    assert list_fingerprints(subset) == [("", "1", [5, 0], {"ap3": -70})]
    assert (subset.transmitters, len(subset.floors), subset.empty_scans) == (("ap3",), 1, 2)
    assert (subset.crs, subset.seconds.tolist(), survey.rssi.nnz) == ("EPSG:32632", [9], 6)
    with pytest.raises(SurveyError, match="no scan detects any transmitter"):
        survey.select_scans(survey.levels == 7)


def test_unlabeled_scans_have_nan_positions(paths):
    scans = read_scans(paths)
    assert np.isnan(scans.xy).all()
    assert (scans.has_positions, read_survey(paths).has_positions) == (False, True)
    with pytest.raises(SurveyError, match="some scans have no position"):
        read_survey(scans)


def test_waypoints_are_interpolated_only_within_a_floor():
    waypoints = [
        Waypoint(10, 1, 0, 0, "1", "A"),
        Waypoint(20, 2, 8, -4, "1", "A"),
        Waypoint(30, 3, 8, -4, "2", "A"),
    ]
    points = [interpolate_waypoints(waypoints, seconds) for seconds in (9, 10, 12.5, 20, 25, 31)]
    positions = [point and (point.x, point.y) for point in points]
    assert positions == [None, (0, 0), (2, -1), (8, -4), None, None]


def test_simulated_survey_does_not_import_pandas():
    code = "import sys, hstsdk; hstsdk.read_survey('demo'); print('pandas' in sys.modules)"
    assert run_python("-c", code).stdout == "False\n"
