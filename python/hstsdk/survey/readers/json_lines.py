"""Reads JSON Lines: one scan or one reading per line, with the keys as columns."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from scipy import sparse

from hstsdk.errors import SurveyError
from hstsdk.limits import check_survey_size
from hstsdk.survey.tabular.cell_chunk import CELLS_PER_CHUNK, CellChunk
from hstsdk.survey.tabular.cell_parsing import parse_rssi
from hstsdk.survey.tabular.column_schema import (
    NAMES_BY_ROLE,
    ReadOptions,
    is_header,
    is_named_like_transmitter,
    normalize_column_name,
)
from hstsdk.survey.tabular.raw_table import RawTable, UnrecognizedFormatError
from hstsdk.utils.line_reader import JsonPairs, parse_json_object

_JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*(\{|$)')
_POSITION_KEYS = {"position", "location", "place", "pos", "coordinates"}
_READINGS_KEYS = {"scan", "readings", "rssi", "rss", "signals", "fingerprint"}
_READINGS_KEYS |= {"wifi", "aps", "ble", "beacons"}
# These names have the highest priority for their roles, so that no other key overrides them.
_SCAN, _ID, _RSSI = "scan", "bssid", "rssi"
_ALIASES = {_ID: NAMES_BY_ROLE["id"], _RSSI: [*NAMES_BY_ROLE["rssi"], "level"]}

type Record = dict[str, str]


def matches_format(head: list[str]) -> bool:
    """Return whether one of the first two lines of `head` starts a JSON object or array."""
    return any(map(_JSON_START.match, head[:2]))


def read_table(name: str, lines: Iterable[str], options: ReadOptions, required: bool) -> RawTable:
    """Read the `lines` of the file `name`. If `required`, any keys are accepted as the header."""
    store, scan_count, reading_count = _RecordStore(), 0, 0
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        location = f"{name}, line {line}"
        try:
            # Numbers stay text, like the cells of any other table.
            pairs = parse_json_object(text, location, SurveyError, str)
            fields, readings = _split_object(pairs, location, options)
        except SurveyError as error:
            if store.rows:
                raise
            raise UnrecognizedFormatError(str(error)) from error.__cause__
        store.add_object(line, fields, readings)
        scan_count += readings is not None
        reading_count += len(readings or ())
        check_survey_size(location, scan_count, len(store.columns), reading_count)
    header = list(dict.fromkeys([*((_SCAN, _ID, _RSSI) if scan_count else ()), *store.columns]))
    if not required and not is_header(header, options):
        raise UnrecognizedFormatError(name)
    return RawTable(name, (store.rows[0], header), store.iterate_chunks(header, scan_count > 0))


class _RecordStore:
    """A sparse, dictionary-encoded table, since the header is known only at the end."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = defaultdict(count().__next__)
        self.rows = array("q")
        """For each row: its line, the line's code, and the records of its object and reading."""
        self._codes_by_value: dict[str, int] = defaultdict(count(1).__next__)  # 0 is absent.
        self._codes, self._indices, self._offsets = array("i"), array("i"), array("q", [0])

    def add_object(self, line: int, fields: Record, readings: list[Record] | None) -> None:
        parent, line_code = self._add_record(fields), self._codes_by_value[str(line)]
        for child in list(map(self._add_record, readings or ())) or [parent]:
            self.rows.extend((line, line_code, parent, child))

    def iterate_chunks(self, header: list[str], is_nested: bool) -> Iterator[CellChunk]:
        """If `is_nested`, each line is one scan, and its line number is the first column."""
        columns = [self.columns[key] for key in header]
        values = np.array(["", *self._codes_by_value], object)
        shape = len(self._offsets) - 1, len(self.columns)
        records = sparse.csr_array((self._codes, self._indices, self._offsets), shape)
        rows, step = np.reshape(self.rows, (-1, 4)), CELLS_PER_CHUNK // (len(header) + 1) + 1
        for start in range(0, len(rows), step):
            lines, line_codes, parents, children = rows[start : start + step].T
            object_codes = records[parents].toarray()[:, columns]
            reading_codes = records[children].toarray()[:, columns]
            codes = np.where(reading_codes, reading_codes, object_codes)
            if is_nested:
                codes[:, 0] = line_codes
            yield CellChunk(lines, codes, values)

    def _add_record(self, record: Record) -> int:
        self._indices.extend(map(self.columns.__getitem__, record))
        self._codes.extend(map(self._codes_by_value.__getitem__, record.values()))
        self._offsets.append(len(self._codes))
        return len(self._offsets) - 2


def _split_object(
    pairs: JsonPairs, location: str, options: ReadOptions
) -> tuple[Record, list[Record] | None]:
    """Return the scalar fields, and the nested readings if the object has a key for them."""
    fields: Record = {}
    readings: list[Record] | None = None
    for key, value in pairs:
        if not isinstance(value, tuple | list):
            cell = _convert_to_cell(value)
            # A repeated id keeps its strongest reading.
            if key not in fields or (parse_rssi(cell) or 0) > (parse_rssi(fields[key]) or 0):
                fields[_convert_to_cell(key)] = cell
        elif isinstance(value, tuple) and normalize_column_name(key) in _POSITION_KEYS:
            fields |= {inner_key: _convert_to_cell(inner) for inner_key, inner in value}
        elif normalize_column_name(key) in _READINGS_KEYS or _has_transmitter_id(value):
            readings = (readings or []) + _parse_readings(value, f"{location}, key {key}", options)
        else:
            fields[key] = "a list or an object"
    return fields, readings


def _parse_readings(
    value: JsonPairs | list[object], location: str, options: ReadOptions
) -> list[Record]:
    if isinstance(value, tuple):
        return [{_ID: _convert_to_cell(key), _RSSI: _convert_to_cell(rssi)} for key, rssi in value]
    records = []
    for reading in value:
        if not isinstance(reading, tuple):
            raise SurveyError(f'{location}: expected objects such as {{"bssid": "…", "rssi": -58}}')
        record, others = {}, {}
        for key, cell in reading:
            name = normalize_column_name(key)
            if key in options.columns.values() or name in ("agems", "ssid"):
                record[key] = _convert_to_cell(cell)
            else:
                others[name] = cell
        for column, aliases in _ALIASES.items():
            if alias := next((alias for alias in aliases if alias in others), None):
                record[column] = _convert_to_cell(others[alias])
        if _RSSI not in record and options.columns.get("rssi") not in record:
            raise SurveyError(f"{location}: a reading has no rssi")
        records.append(record)
    return records


def _has_transmitter_id(value: JsonPairs | list[object]) -> bool:
    if isinstance(value, tuple):
        return any(is_named_like_transmitter(key) for key, _ in value)
    first = value[0] if value else None
    return isinstance(first, tuple) and any(normalize_column_name(key) == _ID for key, _ in first)


def _convert_to_cell(value: object) -> str:
    # An escape such as \ud800 is valid JSON, but not valid Unicode.
    return "" if value is None else str(value).encode(errors="replace").decode()
