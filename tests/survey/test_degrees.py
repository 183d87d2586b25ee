"""Surveys in latitude and longitude."""

import csv

import numpy as np
import pytest
from pyproj import Geod, Transformer

import hstsdk
from hstsdk import SurveyError, read_survey
from tests.support import write_corridor_csv

GEOD = Geod(ellps="WGS84")


def write_degrees_csv(path, longitude, latitude, rows=slice(None), scale=1):
    """Write the corridor, running north-east from `longitude`, `latitude`."""
    header, *scans = csv.reader(write_corridor_csv(path).read_text().splitlines())
    projected_rows = [
        [*GEOD.fwd(longitude, latitude, 45, scale * float(x))[:2], *rest]
        for x, _, *rest in scans[rows]
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["Longitude", "Latitude", *header[2:]], *projected_rows])
    return path


@pytest.mark.parametrize(
    "corner", [(-0.07, 39.99), (18.95, 69.65), (179.99, -16.8), (-70.6, -33.4)]
)
@pytest.mark.slow
def test_a_two_kilometre_campus_keeps_its_degrees_and_metres(train_fast_model, tmp_path, corner):
    path = write_degrees_csv(tmp_path / "survey.csv", *corner, scale=86)
    survey = read_survey(path)
    assert np.linalg.norm(survey.xy[11] - survey.xy[0]) == pytest.approx(33 * 86, abs=0.01)

    manifest = train_fast_model(tmp_path / "model", path)
    assert manifest.frame.metres_per_unit == pytest.approx(1, abs=1e-4)
    localizer = hstsdk.Localizer.load(tmp_path / "model", detect_outside=False)
    to_degrees = Transformer.from_crs(survey.crs, "EPSG:4326", always_xy=True)
    for scan in list(survey.scans())[:12]:
        position = localizer.estimate(scan).position
        expected = to_degrees.transform(position.x, position.y)
        assert GEOD.inv(*expected, position.longitude, position.latitude)[2] < 0.01


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
@pytest.mark.slow
def test_evaluation_uses_the_model_frame(train_fast_model, tmp_path, crs):
    survey = write_degrees_csv(tmp_path / "survey.csv", 8.5, 47.4, scale=30)
    end = write_degrees_csv(tmp_path / "end.csv", 8.5, 47.4, slice(9, 12), scale=30)
    assert read_survey(end).crs != read_survey(survey).crs
    manifest = train_fast_model(tmp_path / "model", survey, crs=crs)

    localizer, errors = hstsdk.Localizer.load(tmp_path / "model"), []
    rows = list(csv.reader(end.read_text().splitlines()))[1:]
    for row, scan in zip(rows, read_survey(end).scans(), strict=True):
        position = localizer.estimate_without_rejection(scan)[1]
        metres = GEOD.inv(*map(float, row[:2]), position.longitude, position.latitude)[2]
        errors.append(metres / manifest.frame.metres_per_unit + 4 * position.level)
    metrics = hstsdk.evaluate(tmp_path / "model", end)
    assert metrics.mean_error == pytest.approx(np.mean(errors), rel=0.005)
    assert metrics.in_training == 3


def test_files_in_degrees_merge_into_one_frame(tmp_path):
    first = write_degrees_csv(tmp_path / "a.csv", 8.5, 47.4, slice(0, 3), scale=30)
    second = write_degrees_csv(tmp_path / "b.csv", 8.5, 47.4, slice(9, 12), scale=30)
    for sources in ([first, second], [read_survey(first), read_survey(second)]):
        xy = read_survey(sources).xy
        assert np.linalg.norm(xy[-1] - xy[0]) == pytest.approx(33 * 30, abs=0.01)


def test_degrees_and_metres_merge_only_with_a_crs(tmp_path):
    corner = Transformer.from_crs("EPSG:4326", "EPSG:32632").transform(47.4, 8.5)
    files = [
        write_degrees_csv(tmp_path / "a.csv", 8.5, 47.4),
        write_corridor_csv(tmp_path / "b.csv", origin=corner),
    ]
    with pytest.raises(SurveyError, match="some of these surveys are in degrees"):
        read_survey(files)
    assert np.ptp(read_survey(files, crs="EPSG:32632").xy, axis=0).max() < 40


def test_metres_in_geographic_columns_are_not_projected(tmp_path, corridor):
    corridor.write_text(corridor.read_text().replace("x,y", "LONGITUDE,LATITUDE"))
    survey = read_survey(corridor)
    assert (survey.crs, survey.xy[:2].tolist()) == (None, [[0, 0], [3, 0]])


def test_out_of_range_position_error_has_its_line(tmp_path):
    path = write_degrees_csv(tmp_path / "survey.csv", 8.5, 47.4)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines, "0,0," + lines[1].split(",", 2)[2]]))
    with pytest.raises(SurveyError, match="line 74: latitude 0, longitude 0 is"):
        read_survey(path)


def test_isolated_position_error_has_its_line(tmp_path):
    path = write_degrees_csv(tmp_path / "survey.csv", 8.5, 47.4)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines, "8.52,47.4," + lines[1].split(",", 2)[2]]))
    with pytest.raises(SurveyError, match=r"line 74: the position 8\.52, 47\.4 is over 500 m"):
        read_survey(path)


@pytest.mark.slow
def test_degrees_outside_the_model_frame_are_rejected(train_fast_model, tmp_path):
    test = write_degrees_csv(tmp_path / "test.csv", 47.4, 8.5)
    train_fast_model(tmp_path / "planar")
    with pytest.raises(SurveyError, match="has no latitude and longitude"):
        hstsdk.evaluate(tmp_path / "planar", test)
    train_fast_model(tmp_path / "model", write_degrees_csv(tmp_path / "survey.csv", 8.5, 47.4))
    with pytest.raises(SurveyError, match="are the two columns swapped"):
        hstsdk.evaluate(tmp_path / "model", test)
