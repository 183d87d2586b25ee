import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hstsdk import SurveyError, read_survey
from tests.support import BEACON

VALID_CSV = f"""x,y,floor,building,A4:2B:B0:11:0C:7E,{BEACON},Café
1.5,2,0,Main Hall,-58,,-80
4,-2.25,-1,Annex,100,-71.5,
"""
SCANS = [{"a4:2b:b0:11:0c:7e": -58, "café": -80}, {BEACON: -71.5}]


def list_scan_floors(survey):
    floors = [survey.floors[index] for index in survey.floor_index]
    return [(floor.building, floor.label, floor.level) for floor in floors]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (VALID_CSV, "clean.csv"),
        (gzip.compress(VALID_CSV.encode(), mtime=0), "compressed.csv.gz"),
        ("\ufeff" + VALID_CSV.replace("\n", "\r\n"), "windows.csv"),
        (VALID_CSV.replace(",", ";"), "semicolons.csv"),
        (VALID_CSV.replace(",", "\t"), "tabs.tsv"),
        (VALID_CSV.replace(",", " , "), "spaces.csv"),
        ("\n" + VALID_CSV.replace("\n", "\n\n,,,,,,\n"), "blank-rows.csv"),
        (VALID_CSV.replace("\n", ",\n"), "trailing-comma.csv"),
        (VALID_CSV.replace("x,y,floor,building", "X (m),Y [m],Floor_ID,BUILDING"), "headings.csv"),
        (VALID_CSV.replace(",", ";").replace(".", ","), "decimal-commas.csv"),
        (VALID_CSV.replace(",", "\t").replace(".", ","), "decimal-commas.txt"),
        ("Survey; north wing, 2026\n\nsep=,\n" + VALID_CSV, "title.csv"),
        (VALID_CSV + "\ufeff" + VALID_CSV.split("\n")[0], "joined.csv"),
        (VALID_CSV.replace("floor,building", "Étage,Bâtiment"), "accents.csv"),
        (VALID_CSV.replace("x,y", "Pos_x,POS_Y").replace("-58", "-58 dBm"), "names.csv"),
        (gzip.compress(VALID_CSV.encode(), mtime=0), "compressed-without-a-suffix"),
        (VALID_CSV.replace("-58", "\N{MINUS SIGN}58"), "minus.csv"),
        *(
            (VALID_CSV.replace("100", sentinel), "sentinel.csv")
            for sentinel in ("0", "NaN", "-200", "1e2")
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_csv_dialects_give_the_same_survey(read_content, content, name):
    survey = read_content(content, name)
    assert list(survey.scans()) == SCANS
    assert survey.xy.tolist() == [[1.5, 2], [4, -2.25]]
    assert list_scan_floors(survey) == [("Main Hall", "0", 0), ("Annex", "-1", -1)]


def test_ujiindoorloc_columns_keep_their_precision(read_content):
    survey = read_content(
        "WAP001,WAP002,LONGITUDE,LATITUDE,FLOOR,BUILDINGID,SPACEID,USERID,PHONEID,TIMESTAMP\n"
        "-60,100,-7500.1234,4864900.4321,2,1,106,2,23,1370000000\n"
    )
    assert survey.transmitters == ("wap001",)
    assert survey.xy.tolist() == [[-7500.1234, 4864900.4321]]
    assert list_scan_floors(survey) == [("1", "2", 2)]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *((name, -50) for name in ("USERID", "TIMESTAMP", "Phone ID", "z", "mag_x", "GPS lon")),
        ("humidity", 40),
        ("weather", "rain"),
        ("Unnamed: 0", 1),
        *((name, -60) for name in ("utc_offset", "user_hash", "DeviceTemp", "Scan time (ms)")),
    ],
)
def test_metadata_columns_are_not_transmitters(read_content, column, value):
    survey = read_content(f"x,y,{column},lobby\n0,0,{value},-60\n")
    assert survey.transmitters == ("lobby",)
    assert all(column in note for note in survey.notes)


def test_empty_scans_are_dropped_and_counted(read_content):
    survey = read_content("x,y,floor,ap1\n0,0,7,100\n1,0,0,-60\n2,0,7,\n")
    assert (len(survey), survey.empty_scans) == (1, 2)
    assert survey.xy.tolist() == [[1, 0]]
    assert [floor.label for floor in survey.floors] == ["0"]


def test_one_transmitter_in_two_columns_keeps_its_strongest_reading(read_content):
    survey = read_content("x,y,0A-0B-0C-01-02-03,a:b:c:1:2:3,00:00:00:00:00:00\n0,0,-70,-50,-30\n")
    assert list(survey.scans()) == [{"0a:0b:0c:01:02:03": -50}]


def test_frequent_weak_value_is_a_sentinel(read_content):
    survey = read_content("x,y,ap1,ap2\n0,0,-105,-60\n3,0,-101,-105\n")
    assert list(survey.scans()) == [{"ap2": -60}, {"ap1": -101}]


@pytest.mark.parametrize(
    ("sentinel", "expected"),
    [
        ("", "an empty cell"),
        ("100", "100"),
        ("0", "0"),
        ("-200", "-200"),
        ("-110", "-110 (inferred)"),
    ],
)
def test_note_lists_the_missing_value_sentinel(read_content, sentinel, expected):
    survey = read_content(f"x,y,ap1,ap2\n0,0,{sentinel},-60\n3,0,-70,{sentinel}\n")
    assert list(survey.scans()) == [{"ap2": -60}, {"ap1": -70}]
    assert f"treated as missing values: {expected}" in survey.notes[-1]


@pytest.mark.parametrize(("sentinel", "period"), [(-100, 2), (-110, 10), (-95, 3)])
def test_sentinel_is_detected_among_weaker_readings_in_a_dense_table(
    read_content, sentinel, period
):
    def make_table(missing):
        readings = [missing if n % period == 0 else -40 - n % 63 for n in range(1, 400)]
        cells = [
            -50 if rssi == sentinel and n % period else rssi for n, rssi in enumerate(readings, 1)
        ]
        return "x,y,ap1\n" + "".join(f"{x},0,{cell}\n" for x, cell in enumerate(cells))

    assert list(read_content(make_table(sentinel)).scans()) == list(
        read_content(make_table(100)).scans()
    )


@pytest.mark.parametrize("x", ["4864900.25", "4,864,900.25", "4.864.900,25", "4 864 900,25"])
def test_unambiguous_thousands_separators_are_parsed(read_content, x):
    assert read_content(f"x\ty\tap1\n{x}\t0\t-50\n").xy.tolist() == [[4864900.25, 0]]


def test_level_column_gives_the_level_of_a_non_numeric_label(read_content):
    survey = read_content("x,y,floor,level,ap1\n0,0,Mezzanine,0.5,-60\n0,0,B1,,-60\n")
    assert list_scan_floors(survey) == [("", "Mezzanine", 0.5), ("", "B1", -1)]


def test_named_columns_apply_to_the_files_that_have_them(tmp_path):
    (tmp_path / "a.csv").write_text("Across,Up,Deck,x,ap1\n1,2,-3,99,-50\n")
    (tmp_path / "b.csv").write_text("x,y,floor,ap1\n4,5,6,-60\n")
    names = {"x": "across", "y": "Up", "floor": "Deck"}
    survey = read_survey(tmp_path, columns=names)
    assert (survey.xy.tolist(), survey.transmitters) == ([[1, 2], [4, 5]], ("ap1",))
    assert list_scan_floors(survey) == [("", "-3", -3), ("", "6", 6)]
    with pytest.raises(SurveyError, match="no column is named 'Hall'"):
        read_survey(tmp_path, columns=names | {"building": "Hall"})
    with pytest.raises(SurveyError, match="unknown role deck"):
        read_survey(tmp_path, columns={"deck": "Deck"})


@pytest.mark.parametrize(
    ("column", "times"),
    [
        ("time", ["10", "12.5"]),
        ("Time (ms)", ["0", "2500"]),
        ("timestamp", ["1798911809761", "1798911812261"]),
        ("DateTime", ["2026-03-01 23:59:59", "2026-03-02T01:00:01.5+01:00"]),
    ],
)
def test_times_become_seconds(read_content, column, times):
    survey = read_content(f"x,y,{column},ap1\n" + "".join(f"0,0,{time},-50\n" for time in times))
    assert np.diff(survey.seconds) == pytest.approx([2.5])


def test_equivalent_floor_labels_are_merged(read_content):
    survey = read_content("x,y,floor,building,ap1\n0,0,1,Main Hall,-60\n3,0,1.0,main\xa0hall,-60\n")
    assert list_scan_floors(survey) == [("Main Hall", "1", 1)] * 2


@pytest.mark.parametrize(
    ("label", "level"),
    [("B2", -2), ("G", 0), ("F3", 3), ("0.5", 0.5), ("2nd Floor", 2), ("Basement", -1)],
)
def test_floor_labels_are_preserved(read_content, label, level):
    assert list_scan_floors(read_content(f"x,y,floor,ap1\n0,0,{label},-60\n")) == [
        ("", label, level)
    ]


def test_files_merge_by_transmitter(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,floor,ap1,ap2\n0,0,1,-50,-60\n1,1,1,,\n")
    (tmp_path / "b.csv").write_text("AP3,AP1,y,x,floor\n-70,-80,5,6,0\n")
    survey = read_survey([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert list(survey.scans()) == [{"ap1": -50, "ap2": -60}, {"ap1": -80, "ap3": -70}]
    assert survey.xy.tolist() == [[0, 0], [6, 5]]
    assert list_scan_floors(survey) == [("", "1", 1), ("", "0", 0)]
    assert survey.empty_scans == 1


def test_a_file_without_floors_does_not_merge_into_floor_zero(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,floor,ap1\n0,0,0,-50\n")
    (tmp_path / "b.csv").write_text("x,y,ap1\n0,0,-50\n")
    with pytest.raises(SurveyError, match="only some of these surveys have a floor column"):
        read_survey([tmp_path / "a.csv", tmp_path / "b.csv"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("x,y,ap1\n", "no scans"),
        ("x,y,ap1\n0,0,100\n", "no scan detects"),
        ("name,price\nbolt,3\n", "line 1: no x and y columns"),
        (VALID_CSV.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04\xff\xfe", "truncated or corrupt"),
        ("x,y,ap1,ap2\n0,0,-50,-60\n1,0,-5", "line 3: 3 cells under 4 columns"),
        ("x,y,ap1\n0,0,5,-50\n", "line 2: 4 cells under 3 columns"),
        ("x,y,ap1\n\n0,,-50\n", "line 3, column y: found an empty cell"),
        ("x,y,ap1\nnan,0,-50\n", "line 2, column x: found 'nan'"),
        ("x,y,ap1\n0,0,-5O\n", "line 2, column ap1: found '-5O'"),
        ("x,y,lobby,hall\n0,0,55,70\n", "line 2, column lobby: found '55'"),
        ("x,y,lobby\n0,0,55\n0,0,-55\n", "line 2, column lobby: found '55'"),
        ("x,y,lobby,hall\n0,0,-50,-61 dB\n", "line 2, column hall: found '-61 dB'"),
        ("x,y,ap1\n0,0,55%\n", "a percentage or a positive number"),
        ("x (cm),y (cm),ap1\n0,0,-50\n", "column x (cm) is in cm; give metres"),
        ("0,0,-50\nx,y,ap1\n1,1,-50\n", "line 1: numbers above the header"),
        ("Title\nx,y,ap1\n\n0,0\n", "line 4: 2 cells under 3 columns"),
        ('x,y,ap1\n"1,200",0,-50\n', "line 2, column x: found '1,200'"),
        ("x;y;ap1\n1.200;0,5;-50\n", "could mark decimals or thousands"),
        ('x,y,ap1\n"1,200","4,864,900",-50\n', "could mark decimals or thousands"),
        ("x,y,building,ap1\n0,0,A\x1b[0m,-50\n", "without control characters"),
        ("x;y;lobby;hall\n0;0;-50;off\n3;0;-50;-61,5\n", "line 2, column hall: found 'off'"),
        ("x,y,floor,ap1\n0,0,attic,-50\n", "line 2, column floor: found 'attic'"),
        ("x,y,building,ap1\n0,0,,-50\n0,0,A,-50\n", "line 2, column building"),
        ('x,y,ap1,note\n0,0,-50,"door\n3,0,-60,hall\n', "line 2: not CSV, or an unmatched quote"),
        ("x,y,X,ap1\n0,0,0,-50\n", "two columns are named x"),
        ("x,y,ap1\n39.9931,-0.0672,-50\n39.9932,-0.0673,-60\n", "look like degrees"),
    ],
)
def test_invalid_survey_error_has_file_location_and_cause(read_content, content, message):
    with pytest.raises(SurveyError, match=r"survey\.csv.*" + re.escape(message)):
        read_content(content)


def test_isolated_point_is_rejected_but_distant_building_is_not(read_content):
    rows = [f"{500_000 + 3 * n},20.5,-50\n" for n in range(9)]
    annex = [f"{503_000 + 3 * n},20.5,-60\n" for n in range(3)]
    assert len(read_content("x,y,ap1\n" + "".join(rows + annex))) == 12
    for outlier in ("50003,20.5", "500003,2050"):
        with pytest.raises(SurveyError, match=r"line 4: the position 5\d+, 20.* is over 500 m"):
            read_content("x,y,ap1\n" + "".join([*rows[:2], f"{outlier},-50\n", *rows[2:]]))


def test_truncated_gzip_file_is_rejected(read_content):
    compressed = gzip.compress(VALID_CSV.encode())
    for length in range(len(compressed)):
        with pytest.raises(SurveyError):
            read_content(compressed[:length], "survey.csv.gz")


@given(st.lists(st.lists(st.none() | st.integers(-99, -1), min_size=3, max_size=3), max_size=8))
def test_random_tables_round_trip(tmp_path_factory, rows):
    rows = [*rows, [-50, None, None]]
    path = tmp_path_factory.mktemp("property") / "survey.csv"
    lines = [f"{x},0,{','.join(str(cell or '') for cell in row)}" for x, row in enumerate(rows)]
    path.write_text("\n".join(["x,y,ap0,ap1,ap2", *lines]))
    survey = read_survey(path)
    assert dict(zip(survey.xy[:, 0], survey.scans(), strict=True)) == {
        x: {f"ap{n}": cell for n, cell in enumerate(row) if cell}
        for x, row in enumerate(rows)
        if any(row)
    }


def test_the_demo_is_seeded_and_its_test_scans_are_new():
    survey, repeated, test = read_survey("demo"), read_survey("demo"), read_survey("demo", "test")
    assert list(survey.scans()) == list(repeated.scans())
    assert survey.simulated
    assert {name.startswith("ibeacon:") for name in survey.transmitters} == {True, False}
    assert len({floor.building for floor in survey.floors}) == 3
    assert not np.isin(test.xy @ [1, 1j], survey.xy @ [1, 1j]).any()
