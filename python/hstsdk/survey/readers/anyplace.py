"""Reads Anyplace Logger files: one reading per line, space-separated, with # comments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hstsdk.survey.builder import SurveyBuilder
from hstsdk.survey.dataset import Survey
from hstsdk.survey.tabular.cell_chunk import Row, encode_rows
from hstsdk.survey.tabular.column_schema import ColumnSchema, ReadingColumns, ReadOptions
from hstsdk.survey.tabular.long_format import read_long_table
from hstsdk.survey.tabular.raw_table import RawTable, TruncatedRowError, create_row_error
from hstsdk.survey.tabular.row_parsing import RowParser

# The app calls latitude X and longitude Y. Older versions write no building.
_FIELDS = ["time_ms", "lat", "lon", "heading", "bssid", "rssi", "floor", "building"]
_TIME, _LATITUDE, _LONGITUDE, _, _ID, _RSSI, _FLOOR, _BUILDING = range(len(_FIELDS))
_SCHEMA = ColumnSchema(_FIELDS, (_LONGITUDE, _LATITUDE), True, _FLOOR, _BUILDING, time=_TIME)
_READING_LINE = re.compile(r"\d+(\s+\S+){3}\s+([0-9a-f]{1,2}:){5}[0-9a-f]{1,2}\s+\S", re.IGNORECASE)


def matches_format(head: list[str]) -> bool:
    """Return whether the non-blank first lines `head` are in this format."""
    return bool(_READING_LINE.match(next((text for text in head if not text.startswith("#")), "")))


def read_log(name: str, lines: Iterable[str], options: ReadOptions) -> Survey:
    """Read the `lines` of the file `name`."""
    schema = _SCHEMA if options.requires_positions else replace(_SCHEMA, axes=())
    table = RawTable(name, (1, _FIELDS), encode_rows(_split_lines(name, lines)), is_log=True)
    parser = RowParser(SurveyBuilder(name), schema)
    return read_long_table(table, parser, ReadingColumns(_ID, _RSSI))


def _split_lines(name: str, lines: Iterable[str]) -> Iterator[Row]:
    previous_floor: list[str] = []
    for line, text in enumerate(lines, 1):
        # The app writes valid UTF-8, so other bytes are corruption, and must not reach a label.
        fields = text.encode(errors="replace").decode().split()[: len(_FIELDS)]
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) <= _FLOOR:
            raise create_row_error(
                f"{name}, line {line}: {len(fields)} fields, expected those of an Anyplace log: "
                "time, latitude, longitude, heading, BSSID, RSSI and floor",
                text,
            )
        # A truncated building name would be read as another building.
        if not text[-1].isspace() and previous_floor and fields[_FLOOR:] != previous_floor:
            raise TruncatedRowError(name)
        previous_floor = fields[_FLOOR:]
        yield line, fields if len(fields) > _BUILDING else [*fields, ""]
