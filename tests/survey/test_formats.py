"""Workbooks, archives, directories and JSON Lines."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pytest

from hstsdk import SurveyError, read_survey
from tests.support import BEACON, list_fingerprints

MAC = "a4:2b:b0:11:0c:7e"
HEADER = ["x", "y", "floor", "building", MAC, BEACON]
ROWS = [[1.5, 2, 1, "Café", -58, None], [4, -2.25, "B1", "Café", -60, -71.5]]
EXPECTED = [
    ("Café", "1", [1.5, 2], {MAC: -58}),
    ("Café", "B1", [4, -2.25], {MAC: -60, BEACON: -71.5}),
]
LABELS = [dict(zip(HEADER[:4], row, strict=False)) for row in ROWS]
SCANS = [scan for *_, scan in EXPECTED]


def make_csv(rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in [HEADER, *rows])
    return "\n".join(lines).encode()


def make_workbook(hidden=(), **sheets):
    document, content = openpyxl.Workbook(), io.BytesIO()
    document.remove(document.active)
    for name, rows in sheets.items():
        sheet = document.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    document.save(content)
    return content.getvalue()


def make_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive_file:
        for name, data in files.items():
            archive_file.writestr(name, data)
    return content.getvalue()


def make_json_lines(objects):
    return "\n".join(map(json.dumps, objects)).encode()


def list_readings(scan):
    return [{"BSSID": name, "level": rssi, "frequency": 2412} for name, rssi in scan.items()]


PAIRS = list(zip(LABELS, SCANS, strict=True))
MIXED_FILES = {
    "a/first.csv": make_csv(ROWS[:1]),
    "b/second.jsonl.gz": gzip.compress(make_json_lines([LABELS[1] | SCANS[1]])),
    "README.txt": b"Taken on Monday.\n",
    "plan.png": b"\x89PNG\r\n\x1a\n\0\0",
    "notes.docx": make_zip({"word/document.xml": "<w/>"}),
    "model/manifest.json": b'{"format":"hstsdk","floors":[{"level":1}]}',
    "__MACOSX/a/._first.csv": b"\0\5",
    "~$open.xlsx": b"\5lock",
}
FORMATS = {
    "workbook": make_workbook(Survey=[HEADER, *ROWS]),
    "workbook with a title": make_workbook(
        Survey=[["Survey"], [], *([None, *r] for r in [HEADER, *ROWS])]
    ),
    "one sheet per floor": make_workbook(
        Notes=[["Taken on Monday"]],
        Empty=[],
        Up=[HEADER, ROWS[0]],
        Down=[HEADER, ROWS[1]],
        Old=[HEADER, *ROWS],
        hidden=["Old"],
    ),
    "zip": make_zip({"survey.csv": make_csv(ROWS)}),
    "zipped workbook": make_zip({"survey.xlsx": make_workbook(Survey=[HEADER, *ROWS])}),
    "zip with other files": make_zip(MIXED_FILES),
    "flat objects": make_json_lines(label | scan for label, scan in PAIRS),
    "nested readings": make_json_lines(label | {"scan": scan, "id": 7} for label, scan in PAIRS),
    "nested position": make_json_lines({"position": label, "heard": scan} for label, scan in PAIRS),
    "listed readings": make_json_lines(
        label | {"wifi": list_readings(scan)} for label, scan in PAIRS
    ),
    "one reading per line": make_json_lines(
        label | {"scan": n} | reading
        for n, (label, scan) in enumerate(PAIRS)
        for reading in list_readings(scan)
    ),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_format_is_detected_from_content(read_content, format_name):
    assert list_fingerprints(read_content(FORMATS[format_name])) == EXPECTED


def test_directory_merges_surveys_and_lists_skipped_files(tmp_path):
    zipfile.ZipFile(io.BytesIO(make_zip(MIXED_FILES))).extractall(tmp_path)
    survey = read_survey(tmp_path)
    assert list_fingerprints(survey) == EXPECTED
    assert "merged a/first.csv, b/second.jsonl.gz" in survey.notes[0]
    assert all(name in survey.notes[1] for name in ("README.txt", "plan.png", "notes.docx"))

    (tmp_path / "third.csv").write_text("Across,Up,ap1\n0,0,-50\n")
    with pytest.raises(SurveyError, match=r"third\.csv, line 1: no x and y"):
        read_survey(tmp_path)


def test_json_keeps_the_stronger_of_two_readings_and_drops_stale_ones(read_content):
    flat = b'{"x": 0, "y": 0, "ap1": -70, "ap1": -50, "ap1": null}'
    aged = [{"id": "ap1", "rssi": -50, "age_ms": 10}, {"id": "ap2", "rssi": -40, "age_ms": 9000}]
    for content in (flat, make_json_lines([{"x": 0, "y": 0, "readings": aged}])):
        assert list(read_content(content).scans()) == [{"ap1": -50}]


NO_FLOOR = [["x", "y", "ap1"], [0, 0, -50]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_workbook(S=[[], HEADER, ROWS[0], [None, *ROWS[1][1:]]]), "sheet S, line 4, column x"),
        (make_workbook(S=[["x", "y", "ap1"], [0, 0, 0.55]]), "a percentage or a positive number"),
        (make_workbook(Ground=NO_FLOOR, First=NO_FLOOR), "sheet Ground, line 1: no floor column"),
        (make_workbook(S=[["name", "price"], ["bolt", 3]]), "sheet S, line 1: no x and y columns"),
        (make_workbook(S=[]), "the workbook is empty"),
        (make_zip({"xl/workbook.xml": "<"}), "not a readable workbook"),
        (make_zip({"a.txt": "Hello", "b.txt": "there"}), "no survey files in it"),
        (make_zip({"in.csv": b"x,y,ap1\n0,0,x"}), "/in.csv, line 2, column ap1"),
        (
            make_json_lines([LABELS[0] | SCANS[0], SCANS[1]]),
            "line 2, column x: found an empty cell",
        ),
        (
            make_json_lines([LABELS[0] | {"scan": {MAC: "loud"}}]),
            "line 1, column rssi: found 'loud'",
        ),
        (
            make_json_lines([LABELS[0] | {"wifi": [{"bssid": MAC}]}]),
            "key wifi: a reading has no rssi",
        ),
        (
            json.dumps(LABELS, indent=1).encode(),
            "line 1: not JSON; expected one complete object per line",
        ),
        (FORMATS["flat objects"][:-5], "line 2: not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_has_file_location_and_cause(read_content, content, message):
    with pytest.raises(SurveyError, match="survey.*" + re.escape(message)):
        read_content(content)


@pytest.mark.parametrize("format_name", ["zip", "workbook"])
def test_archive_corruption_is_rejected_or_has_no_effect(read_content, format_name):
    content, rejected_count = FORMATS[format_name], 0
    for offset in range(0, len(content), len(content) // 150):
        for corrupt in (
            content[:offset],
            content[:offset] + bytes([content[offset] ^ 0x55]) + content[offset + 1 :],
        ):
            try:
                assert list_fingerprints(read_content(corrupt)) == EXPECTED
            except SurveyError:
                rejected_count += 1
    assert rejected_count > 150


@pytest.mark.parametrize("method", ["DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_corrupt_member_is_rejected_for_every_compression_method(read_content, method):
    if method == "ZSTANDARD":
        pytest.importorskip("compression.zstd")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", getattr(zipfile, f"ZIP_{method}")) as file:
        file.writestr("in.csv", make_csv(ROWS))
    content = buffer.getvalue()
    assert list_fingerprints(read_content(content)) == EXPECTED
    data_offset = content.index(b"in.csv") + len("in.csv")
    with pytest.raises(SurveyError, match=r"survey\.csv: truncated or corrupt"):
        read_content(content[:data_offset] + b"\xff\xff\x05\x00" * 3 + content[data_offset + 12 :])


@pytest.mark.parametrize("compress", [gzip.compress, lambda content: make_zip({"in.csv": content})])
def test_decompression_bomb_is_rejected(read_content, compress):
    with pytest.raises(SurveyError, match=r"survey\.csv: decompresses to over 400 times its size"):
        read_content(compress(b"x,y,ap1\n" + (b" " * 2**16 + b"\n") * 2**8))
