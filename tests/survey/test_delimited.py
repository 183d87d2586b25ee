"""The bulk and strict splitters must agree, at any chunk size."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hstsdk import SurveyError
from hstsdk.survey.readers import delimited
from hstsdk.survey.tabular.column_schema import ReadOptions
from hstsdk.survey.tabular.raw_table import is_blank
from tests.support import list_fingerprints

CELLS = st.text("a1 é館-.#\\\x1a", max_size=11) | st.sampled_from(["", "NA", "12345678", "\ufeff1"])


@pytest.fixture(params=[1, 40, 2**21])
def read_in_chunks(request, read_content, monkeypatch):
    monkeypatch.setattr(delimited, "_CHARACTERS_PER_CHUNK", request.param)
    return read_content


@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([0, 40]),
)
def test_cells_and_line_numbers_match_the_csv_module(rows, delimiter, line_end, padding):
    rows = [(*row, *[""] * padding) for row in [("x", "y", "ap1"), *rows]]
    text = line_end.join(map(delimiter.join, rows))
    lines = io.StringIO(text, newline="").readlines()
    table = delimited.read_table("survey", lines[:1], iter(lines), ReadOptions({}), True)
    actual = [chunk.get_row(row) for chunk in table.chunks for row in range(len(chunk.lines))]
    reader = csv.reader(lines[1:], delimiter=delimiter, skipinitialspace=True)
    assert actual == [(line, cells) for line, cells in enumerate(reader, 2) if not is_blank(cells)]


def test_wide_table_spans_chunks(read_in_chunks):
    header = "x,y,note,lobby,ap1,ap1\n"
    survey = read_in_chunks(
        f'{header}0,0,,-5,100,-70\n,,,,,\n3,0,"two\nlines",,-50,-60\n{header}6.00000001,0,,-80,,\n'
    )
    assert [fingerprint[2:] for fingerprint in list_fingerprints(survey)] == [
        ([0, 0], {"lobby": -5, "ap1": -70}),
        ([3, 0], {"ap1": -50}),
        ([6.00000001, 0], {"lobby": -80}),
    ]
    assert survey.source_locations[:, 1].tolist() == [2, 5, 7]
    assert survey.notes[-1].endswith("missing values: 100, an empty cell")


def test_long_table_spans_chunks(read_in_chunks):
    header = "scan,x,y,id,rssi\n"
    rows = "".join(f"{n % 2},{n % 2},0,ap{n // 2},-{50 + n}\n" for n in range(6))
    assert list(read_in_chunks(header + rows + header).scans()) == [
        {"ap0": -50, "ap1": -52, "ap2": -54},
        {"ap0": -51, "ap1": -53, "ap2": -55},
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2,bad,0,a,-50\n3,0,0,a,bad\n", "line 8, column x"),
        ("2,0,0,a,bad\n3,bad,0,a,-50\n", "line 8, column rssi"),
        ("2,0,0,,-50\n3,0,0\n", "line 8, column id"),
        ("2,0,0\n3,0,0,a,-50,1,2\n", "line 8: 3 cells under 5 columns"),
    ],
)
def test_first_error_in_the_file_is_reported(read_in_chunks, rows, message):
    with pytest.raises(SurveyError, match=message):
        read_in_chunks("scan,x,y,id,rssi\n" + "1,0,0,a,-50\n" * 6 + rows)


def test_cells_that_share_their_first_8_bytes_stay_distinct(read_in_chunks):
    ids = ["1234567", "12345678", "123456789", "1234567館", "1234567é"]
    rows = "".join(f"1,0,0,{name},-{50 + index}\n" for index, name in enumerate(ids))
    survey = read_in_chunks("scan,x,y,id,rssi\n" + rows)
    assert survey.scan(0) == {name: -50 - index for index, name in enumerate(ids)}


@pytest.mark.parametrize("blank_row", ["{0}{0}", " {0}\N{NO-BREAK SPACE}{0}"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_blank_rows_and_repeated_headers_are_skipped(read_in_chunks, delimiter, blank_row):
    lines = ["x{0}y{0}ap1", "0{0}0{0}-50", blank_row, "\ufeffx{0}y{0}ap1", "3{0}0{0}-60"]
    survey = read_in_chunks("\n".join(lines).format(delimiter))
    assert (survey.source_locations[:, 1].tolist(), survey.empty_scans) == ([2, 5], 0)
