"""Inputs past the stated limits are rejected early, with bounded memory."""

import json
import resource
import sys

import pytest

import hstsdk
from hstsdk import SurveyError, limits
from tests.support import run_cli, write_corridor_csv


def limit_memory_to_1_gib():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap and sparse files")
@pytest.mark.parametrize(
    ("command", "size", "message"),
    [
        ("train", 5 * 2**30, "huge.csv: over 4 GiB, the limit"),
        ("train", 3 * 2**30, "huge.csv, line 2: over 4,194,304 characters, the limit"),
        ("locate", 3 * 2**30, "huge.csv, line 2: over 4,194,304 characters, the limit"),
    ],
)
def test_huge_file_is_rejected_under_a_memory_limit(models, tmp_path, command, size, message):
    with (tmp_path / "huge.csv").open("w") as file:
        file.write("\n")
        file.truncate(size)
    model = [models["onnx"]] if command == "locate" else []
    run = run_cli(command, *model, "huge.csv", cwd=tmp_path, preexec_fn=limit_memory_to_1_gib)
    assert (run.returncode, run.stderr) == (1, f"error: {message}\n")


def test_too_many_columns_are_rejected_at_the_header(tmp_path):
    names = ",".join(f"ap{n}" for n in range(limits.MAX_TRANSMITTERS + 1))
    (tmp_path / "wide.csv").write_text(f"x,y,{names}\nnever read")
    with pytest.raises(SurveyError, match="line 1: over 50,000 transmitters, the limit"):
        hstsdk.read_survey(tmp_path / "wide.csv")


def make_wide_lines(row_count):
    return ["x,y,ap1,ap2", *(f"{n % 9},0,-50,-60" for n in range(row_count))]


def make_long_lines(row_count):
    return ["scan,x,y,id,rssi", *(f"{n // 2},0,0,ap{n // 3},-50" for n in range(row_count))]


def make_json_lines(row_count):
    return [json.dumps({"x": 0, "y": 0, "readings": {"ap1": -50, "ap2": -60}})] * row_count


@pytest.mark.parametrize(
    ("make_lines", "limit"),
    [
        (make_lines, limit)
        for make_lines in (make_wide_lines, make_long_lines, make_json_lines)
        for limit in ("MAX_SCANS", "MAX_READINGS")
    ]
    + [(make_long_lines, "MAX_TRANSMITTERS")],
)
def test_a_reader_stops_at_a_limit_and_not_at_the_end(tmp_path, monkeypatch, make_lines, limit):
    monkeypatch.setattr(limits, limit, 100)
    (tmp_path / "survey").write_text("\n".join([*make_lines(3000), "a,b,c,d,e,f,g\n"]))
    with pytest.raises(SurveyError, match=rf"survey, line \d+: over 100 {limit[4:].lower()}"):
        hstsdk.read_survey(tmp_path / "survey")


def test_limits_apply_to_the_total_of_all_files(corridor, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCANS", 144)
    assert len(hstsdk.read_survey([corridor] * 2)) == 144
    with pytest.raises(SurveyError, match="over 144 scans"):
        hstsdk.read_survey([corridor] * 3 + ["never opened"])


@pytest.mark.parametrize(
    ("point_count", "transmitter_count", "message"),
    [
        (100_001, 1, "over 100,000 reference points, the limit"),
        (20_000, 5_001, r"reference points times transmitters \(20,000 times 5,001\), the limit"),
    ],
)
@pytest.mark.slow
def test_too_many_reference_points_are_rejected_before_training(
    tmp_path, point_count, transmitter_count, message
):
    rows = (
        f"{n},{n % 300 * 2},{n // 300 * 2},ap{n % transmitter_count},-50"
        for n in range(point_count)
    )
    (tmp_path / "large.csv").write_text("\n".join(["scan,x,y,id,rssi", *rows]))
    with pytest.raises(SurveyError, match=message):
        hstsdk.train(tmp_path / "large.csv", tmp_path / "model", on_progress=pytest.fail)


def test_non_survey_file_over_the_line_limit_is_skipped(tmp_path):
    write_corridor_csv(tmp_path / "survey.csv")
    (tmp_path / "plan.svg").write_text("<g/>" * 2**21)
    assert "skipped" in hstsdk.read_survey(tmp_path).notes[0]
