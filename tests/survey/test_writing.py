import csv
from dataclasses import replace

import numpy as np
import pytest

from hstsdk import SurveyError, read_survey
from hstsdk.survey.loading import read_scans
from hstsdk.survey.trajectories import group_trajectories
from hstsdk.survey.writing import write_survey
from tests.support import list_fingerprints, read_directory_tree

LABELS = '"=Café ""Nord"", 館",Mezzanine,0.5,@home,+1'
TABLES = {
    "wide": f"x,y,building,floor,level,device,walk,time,ap1,ap2\n1.234,2,{LABELS},1.5,-58.123457,\n"
    "4864900.123456789,-2,''-A,-1,,,,,-60,-71\n",
    "long": f"scan,x,y,building,floor,level,device,walk,id,rssi\n1,0,0,{LABELS},x,-50\n"
    f"1,0,0,{LABELS},=1+1,-5\n2,3,0,{LABELS},time,-60\n",
    "no labels": "x,y,ap1\n0,0,-50\n",
}


@pytest.mark.parametrize("name", ["output.csv", "output.csv.gz"])
@pytest.mark.parametrize("source", [*TABLES, "demo-walks"])
def test_survey_round_trips(read_content, tmp_path, source, name):
    survey = read_content(TABLES[source]) if source in TABLES else read_survey(source)
    actual = read_survey(write_survey(survey, tmp_path / name))
    assert list_fingerprints(actual) == list_fingerprints(survey)
    assert (actual.floors, actual.transmitters) == (survey.floors, survey.transmitters)
    np.testing.assert_equal(actual.scan_metadata, survey.scan_metadata)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


@pytest.mark.parametrize("source", ["wide", "long"])
def test_no_cell_is_a_formula(read_content, tmp_path, source):
    path = write_survey(read_content(TABLES[source]), tmp_path / "output.csv")
    cells = {cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row}
    assert {'\'=Café "Nord", 館', "'@home", "'+1"} <= cells
    assert all(float(cell) < 0 for cell in cells if cell.startswith(("=", "+", "-", "@")))


def test_degrees_stay_degrees(read_content, tmp_path):
    survey = read_content("lon,lat,ap1\n8.5,47.4,-50\n8.5001,47.4002,-60\n")
    actual = read_survey(write_survey(survey, tmp_path / "output.csv"))
    assert (actual.from_degrees, actual.crs) == (True, survey.crs)
    assert actual.xy == pytest.approx(survey.xy, abs=1e-6)


def test_trajectories_of_merged_files_stay_separate(read_content, tmp_path):
    survey = read_survey([read_content("x,y,time,ap1\n0,0,1,-50\n3,0,2,-60\n")] * 2)
    actual = read_survey(write_survey(survey, tmp_path / "output.csv"))
    assert [scans.tolist() for scans in group_trajectories(actual)] == [[0, 1], [2, 3]]


def test_missing_positions_become_empty_cells(read_content, tmp_path):
    survey = replace(read_content(TABLES["no labels"]), xy=np.full((1, 2), np.nan))
    path = write_survey(survey, tmp_path / "output.csv")
    assert list(read_scans(path).scans()) == [{"ap1": -50}]
    with pytest.raises(SurveyError, match="line 2, column x: found an empty cell"):
        read_survey(path)


def test_failed_write_keeps_the_earlier_file(read_content, tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    survey = read_content(TABLES["wide"])
    (tmp_path / "output.csv").write_text("earlier")
    expected = read_directory_tree(tmp_path)
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(SurveyError, match=r"output\.csv: No space left"):
        write_survey(survey, tmp_path / "output.csv")
    assert read_directory_tree(tmp_path) == expected
