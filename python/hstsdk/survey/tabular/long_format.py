"""Reads a table with one row per reading, such as the Android and iOS recorders write."""

import re
from contextlib import nullcontext

import numpy as np

from hstsdk.core.rssi import MAX_READING_AGE_MS, MISSING_RSSI_DBM
from hstsdk.survey.builder import OPTED_OUT_SSID
from hstsdk.survey.dataset import Survey
from hstsdk.survey.tabular import cell_parsing
from hstsdk.survey.tabular.cell_chunk import CellChunk
from hstsdk.survey.tabular.column_schema import ReadingColumns
from hstsdk.survey.tabular.raw_table import RawTable, ignore_truncated_row
from hstsdk.survey.tabular.row_parsing import RowParser
from hstsdk.survey.tabular.scan_grouping import ScanGrouper

# Ages have no microsecond resolution, so 12,345 and 12.345 both have a thousands separator.
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,. ](?=\d{3}(\D|$))")


def read_long_table(table: RawTable, parser: RowParser, columns: ReadingColumns) -> Survey:
    """Read `table`, which has its readings in `columns`, into the builder of `parser`."""
    grouper = ScanGrouper(parser, columns, table.header[0])
    with ignore_truncated_row(parser.builder.notes) if table.is_log else nullcontext():
        for chunk in table.chunks:
            _add_chunk(chunk.drop_rows(parser.schema.names), parser, grouper, columns)
    notes = [] if table.is_log else parser.schema.describe_unused_columns(columns)
    return grouper.build_survey(table.is_log, notes)


def _add_chunk(
    chunk: CellChunk, parser: RowParser, grouper: ScanGrouper, columns: ReadingColumns
) -> None:
    rssi = chunk.map_column(columns.rssi, cell_parsing.parse_rssi, float)
    is_stale = chunk.map_column(columns.age_ms, _is_stale, float)
    is_detected = rssi > MISSING_RSSI_DBM
    is_fresh = is_detected & (is_stale == 0)
    is_kept = is_fresh & ~chunk.map_column(columns.ssid, OPTED_OUT_SSID.search, bool)
    is_invalid = np.isnan(rssi) | (is_detected & np.isnan(is_stale))
    is_invalid |= is_kept & chunk.map_column(columns.id, cell_parsing.describe_expected_id, bool)

    # An invalid label in an earlier row takes precedence, so that the first error is reported.
    error_row = int(is_invalid.argmax()) if is_invalid.any() else None
    first_rows, groups = chunk.select_rows(slice(error_row)).group_rows(grouper.key_columns)
    scans = np.array([grouper.assign_scan(*row) for row in first_rows], int)[groups]
    if error_row is not None:
        line, cells = chunk.get_row(error_row)
        if np.isnan(rssi[error_row]):
            expected = cell_parsing.describe_expected_rssi(cells[columns.rssi])
            raise parser.create_error(line, cells, columns.rssi, expected)
        grouper.assign_scan(line, cells)
        if columns.age_ms is not None and np.isnan(is_stale[error_row]):
            raise parser.create_error(line, cells, columns.age_ms, "an age in milliseconds")
        expected = cell_parsing.describe_expected_id(cells[columns.id])
        raise parser.create_error(line, cells, columns.id, expected)

    builder, undetected = parser.builder, chunk.select_rows(~is_detected)
    builder.missing_values.update(
        undetected.map_column(columns.rssi, cell_parsing.format_missing_value, object)
    )
    builder.stale_count += int(is_detected.sum() - is_fresh.sum())
    builder.opted_out_count += int(is_fresh.sum() - is_kept.sum())
    transmitters = chunk.select_rows(is_kept).map_column(
        columns.id, lambda cell: builder.add_transmitter(cell_parsing.parse_text(cell)), int
    )
    rows = np.flatnonzero(is_kept)[transmitters >= 0]
    builder.add_readings(
        chunk.lines[rows], scans[rows], transmitters[transmitters >= 0], rssi[rows]
    )


def _is_stale(cell: str) -> bool | None:
    if cell.isdecimal() and len(cell) < 20:
        return int(cell) > MAX_READING_AGE_MS
    age_ms = cell_parsing.parse_number(_THOUSANDS_SEPARATOR.sub("", cell)) if cell.strip() else 0
    return None if age_ms is None else age_ms > MAX_READING_AGE_MS
