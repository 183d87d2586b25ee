"""Reads a table with one row per scan and one column per transmitter."""

import re

import numpy as np

from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.errors import SurveyError
from hstsdk.limits import check_survey_size
from hstsdk.survey.builder import ScanLabel
from hstsdk.survey.dataset import ScanMetadata, Survey
from hstsdk.survey.tabular import cell_parsing
from hstsdk.survey.tabular.cell_chunk import CellChunk
from hstsdk.survey.tabular.column_schema import is_named_like_transmitter
from hstsdk.survey.tabular.raw_table import RawTable
from hstsdk.survey.tabular.row_parsing import RowParser

# A column with an unrecognized name is a transmitter if it has such a value, or one like -58 dB.
_MAX_TYPICAL_RSSI_DBM = -20
_MALFORMED_RSSI = re.compile(r"\s*'?[-\N{MINUS SIGN}\N{EN DASH}]\s*\d\d")


class WideTableReader:
    """The transmitter columns are known only at the end, so every candidate is read."""

    def __init__(self, parser: RowParser) -> None:
        self._parser, self._builder, self._schema = parser, parser.builder, parser.schema
        self._columns = np.array(list(self._schema.candidates), int)
        self._ids = ids = list(self._schema.candidates.values())
        self._is_transmitter = np.array(list(map(is_named_like_transmitter, ids)), bool)
        self._first_errors: dict[int, SurveyError] = {}
        self._missing_cells: set[tuple[int, str]] = set()

    def read_table(self, table: RawTable) -> Survey:
        """Read `table` into the parser's builder, and build the survey."""
        builder, schema, is_transmitter = self._builder, self._schema, self._is_transmitter
        check_survey_size(builder.format_location(table.header[0]), 0, len(self._columns), 0)
        for chunk in table.chunks:
            if len((chunk := chunk.drop_rows(schema.names)).lines):
                self._add_scans(chunk)
                self._add_readings(chunk)
        for candidate, error in self._first_errors.items():
            if is_transmitter[candidate] or not is_transmitter.any():
                raise error
        cells = {cell for candidate, cell in self._missing_cells if is_transmitter[candidate]}
        builder.missing_values.update(map(cell_parsing.format_missing_value, cells))
        ids = [name if is_transmitter[index] else "" for index, name in enumerate(self._ids)]
        notes = schema.describe_unused_columns(self._columns[is_transmitter].tolist())
        return self._parser.build_survey(notes, ids)

    def _add_scans(self, chunk: CellChunk) -> None:
        parser, schema = self._parser, self._schema
        rows, groups = chunk.group_rows([*schema.axes, schema.building, schema.floor, schema.level])
        points = [(parser.parse_position(*row), parser.parse_floor(*row)) for row in rows]
        fields = (chunk.map_column(*entry, object).tolist() for entry in parser.metadata_parsers)
        metadata = map(ScanMetadata, *fields, strict=True)
        scans = zip(groups.tolist(), metadata, chunk.lines.tolist(), strict=True)
        for group, scan_metadata, line in scans:
            position, floor = points[group]
            self._builder.add_scan(ScanLabel(position, floor, scan_metadata, line))

    def _add_readings(self, chunk: CellChunk) -> None:
        codes = chunk.codes.take(self._columns, axis=1)
        # Most cells hold one missing value. It is skipped in one pass over the chunk.
        mode = int(np.bincount(codes[0], minlength=1).argmax())
        is_skipped = codes == mode
        is_skipped &= cell_parsing.parse_rssi(chunk.values[mode]) == MISSING_RSSI_DBM
        skipped = np.flatnonzero(is_skipped.any(axis=0)).tolist()
        self._missing_cells.update((candidate, chunk.values[mode]) for candidate in skipped)
        rows, candidates = np.divmod(np.flatnonzero(~is_skipped), len(self._columns))
        codes = codes[rows, candidates]
        rssi = chunk.map_codes(codes, cell_parsing.parse_rssi, np.float32)

        is_missing, invalid = rssi == MISSING_RSSI_DBM, np.flatnonzero(np.isnan(rssi))
        cells = chunk.map_codes(codes[is_missing], str, object)
        self._missing_cells.update(zip(candidates[is_missing].tolist(), cells, strict=True))
        is_malformed = chunk.map_codes(codes[invalid], _MALFORMED_RSSI.match, bool)
        self._is_transmitter[candidates[invalid[is_malformed]]] = True
        for index in np.sort(invalid[np.unique(candidates[invalid], return_index=True)[1]]):
            if (candidate := int(candidates[index])) not in self._first_errors:
                column, cell = int(self._columns[candidate]), chunk.values[codes[index]]
                self._first_errors[candidate] = self._parser.create_error(
                    *chunk.get_row(rows[index]), column, cell_parsing.describe_expected_rssi(cell)
                )

        is_detected = rssi > MISSING_RSSI_DBM
        rows, candidates, rssi = rows[is_detected], candidates[is_detected], rssi[is_detected]
        self._is_transmitter[candidates[rssi <= _MAX_TYPICAL_RSSI_DBM]] = True
        scans = len(self._builder.labels) - len(chunk.lines) + rows
        self._builder.add_readings(chunk.lines[rows], scans, candidates, rssi)
