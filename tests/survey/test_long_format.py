import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hstsdk import SurveyError, read_survey
from hstsdk.core.rssi import MAX_READING_AGE_MS
from tests.support import BEACON, CHECKOUT, list_fingerprints

HEADER = "scan,timestamp,building,floor,x,y,id,rssi,device\n"
ROWS = [
    's1,1000,"Café ""Nord"", 館",1,1.5,2,A4:2B:B0:11:0C:7E,-58,Pixel 8\n',
    f's1,1000,"Café ""Nord"", 館",1,1.5,2,{BEACON},-71.5,Pixel 8\n',
    's2,2000,"Café ""Nord"", 館",1,1.5,2,a42bb0110c7e,-60,Pixel 8\n',
    "s3,3000,Annex,B1,40,-2,wap1,-80,Pixel 8\n",
]
RECORDER_CSV = HEADER + "".join(ROWS)
CAFE, MAC = 'Café "Nord", 館', "a4:2b:b0:11:0c:7e"
EXPECTED = [
    (CAFE, "1", [1.5, 2], {MAC: -58, BEACON: -71.5}),
    (CAFE, "1", [1.5, 2], {MAC: -60}),
    ("Annex", "B1", [40, -2], {"wap1": -80}),
]


@pytest.mark.parametrize(
    "content",
    [
        RECORDER_CSV,
        RECORDER_CSV.rstrip(),
        "\ufeff" + RECORDER_CSV.replace("\n", "\r\n"),
        HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
        RECORDER_CSV.replace(
            HEADER, "Scan ID,Time,Building,Floor,X (m),Y (m),BSSID,RSSI (dBm),Phone\n"
        ),
        RECORDER_CSV + "s3,3000,annex,-1,40.0,-2,WAP1,-90,Pixel 8\n",
        RECORDER_CSV + "s3,3000,Annex,B1,40,-2,wap2,100,Pixel 8\n",
        RECORDER_CSV + "s3,3000,Annex,B1,40,-2,02:00:00:00:00:00,-40,Pixel 8\n",
    ],
    ids=["clean", "no-newline", "windows", "joined", "names", "repeat", "missing", "placeholder"],
)
def test_long_table_variants_give_the_same_survey(read_content, content):
    assert list_fingerprints(read_content(content)) == EXPECTED


@given(st.permutations(ROWS))
def test_the_order_of_rows_does_not_matter(read_content, rows):
    scans = list_fingerprints(read_content(HEADER + "".join(rows)))
    assert len(scans) == len(EXPECTED)
    assert all(scan in scans for scan in EXPECTED)


@pytest.mark.parametrize("zeros", [b"", b"\0" * 30])
def test_truncated_recording_keeps_its_earlier_scans(read_content, zeros):
    last = ROWS[1].replace("s1", "s4").encode()
    for size in range(1, len(last)):
        survey = read_content(RECORDER_CSV.encode() + last[:size] + zeros)
        is_intact = size > last.rindex(b",")
        assert list_fingerprints(survey) == EXPECTED + is_intact * [
            (CAFE, "1", [1.5, 2], {BEACON: -71.5})
        ]
        assert any("last line is truncated" in note for note in survey.notes) != is_intact


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "time,x,y,id,rssi\n" + "".join(f"{n},0,0,ap{n % 5},-50\n" for n in range(20)),
            "line 1: no scan column",
        ),
        ("time,x,y,id,rssi,level\n1,0,0,a,-50,4\n1,0,0,b,-80,1\n", "line 3: scan '1' is at"),
        ("scan,x,y,bssid,power\n1,0,0,ap1,-50\n", "line 1: no rssi column"),
        ("scan,x,y,id,rssi,age_ms\n1,0,0,a,-50,old\n", "line 2, column age_ms: found 'old'"),
        ("scan,x,y,id,rssi,age_ms\n1,0,0,a,-50,9000\n", "every reading is over 5,000 ms old"),
        (RECORDER_CSV.replace("wap1", "1.12233E+11"), "line 5, column id: found '1.12233E+11'"),
        (RECORDER_CSV.replace("s3", "1.57413E+12"), "line 5, column scan: found '1.57413E+12'"),
        ("scan,x,y,rssi\n1,0,0,-50\n", "line 1: no id column"),
        (RECORDER_CSV.replace("館", "").encode("latin-1"), "not UTF-8 text (line 2)"),
        (HEADER, "no scans under the header"),
        (RECORDER_CSV.replace("-80", "80"), "line 5, column rssi: found '80'"),
        (RECORDER_CSV.replace("wap1", ""), "line 5, column id: found an empty cell"),
        (RECORDER_CSV.replace("s3", ""), "line 5, column scan: found an empty cell"),
        (RECORDER_CSV.replace(",40,", ",,"), "line 5, column x: found an empty cell"),
        (RECORDER_CSV.replace("s3", "s1"), "line 5: scan 's1' is at another position on line 2"),
        (HEADER + "s0,0,Ann\n" + ROWS[3], "line 2: 3 cells under 9 columns"),
        (HEADER + 's0,0,"Annex\n' + ROWS[3].rstrip(), "line 2: not CSV, or an unmatched quote"),
        ("scan,x,y,id,rssi\n1,0,0,a,-50\n2,5", "line 3: 2 cells under 5 columns"),
        (
            "id,scan,x,y,name,rssi\n" + "".join(f"{n},{n},{n},0,a,-50\n" for n in range(9)),
            "column id: no id is in two scans",
        ),
    ],
)
def test_invalid_long_table_error_has_file_location_and_cause(read_content, content, message):
    with pytest.raises(SurveyError, match=r"survey\.csv.*" + re.escape(message)):
        read_content(content)


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Time,X,Y,BSSID,Level", "1 1 1 2 2 2"),
        ("Time,X,Y,MAC,RSSI", "9:30 9:30 9:30 9:30 9:30 9:30"),
        ("Note,X,Y,MAC,RSSI", "a b c d e f"),
    ],
)
def test_scans_are_inferred_without_a_scan_column(read_content, header, times):
    rows = [f"{time},3,4,ap{n % 3},-{50 + n}\n" for n, time in enumerate(times.split())]
    survey = read_content(f"{header}\n{''.join(rows)}")
    assert [list(scan.values()) for scan in survey.scans()] == [[-50, -51, -52], [-53, -54, -55]]
    assert any("a scan is the rows with" in note for note in survey.notes)


def test_stale_and_opted_out_readings_are_dropped(read_content):
    survey = read_content(
        "scan,x,y,id,rssi,Age (ms),SSID\n"
        "1,0,0,a,-50,5000,Hall\n1,0,0,b,-50,5001,Hall\n1,0,0,c,-50,,Hall\n"
        '1,0,0,d,-50,0,Home_nomap\n1,0,0,e,-50,"12,000",Hall\n2,5,0,a,-50,6000.5,Hall\n'
    )
    assert (list(survey.scans()), survey.empty_scans) == ([{"a": -50, "c": -50}], 1)
    assert "dropped 3 readings over 5,000 ms old" in survey.notes[0]


def test_age_limit_matches_the_android_library():
    kotlin = CHECKOUT / "android/hstsdk/src/main/kotlin/org/hstsdk/Reading.kt"
    assert f"MAX_AGE_MILLIS = {MAX_READING_AGE_MS:_}L" in kotlin.read_text()


def test_mall_survey_has_all_scans_and_floors(real_data):
    survey = read_survey(real_data / "mall/train.csv.gz")
    assert (len(survey), len(survey.floors)) == (1_974, 4)
