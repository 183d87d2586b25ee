"""Groups rows with one reading each into scans, in any row order."""

from collections.abc import Hashable, Sequence
from operator import itemgetter

import numpy as np

from hstsdk.errors import SurveyError
from hstsdk.survey.builder import ScanLabel
from hstsdk.survey.dataset import Survey
from hstsdk.survey.tabular.cell_parsing import ROUNDED_NUMBER
from hstsdk.survey.tabular.column_schema import ReadingColumns
from hstsdk.survey.tabular.row_parsing import RowParser

_MAX_FRAGMENT_SIZE = 2
_MIN_SCANS_FOR_OVERLAP = 5


class ScanGrouper:
    """Groups by the scan column or, without one, by time, device, walk and position."""

    def __init__(self, parser: RowParser, columns: ReadingColumns, header_line: int) -> None:
        self._parser, self._columns, self._header_line = parser, columns, header_line
        self._builder, self._schema = parser.builder, (schema := parser.schema)
        self._name_column = schema.time if columns.scan is None else columns.scan
        if self._name_column is None and not schema.axes:
            raise self._create_scan_column_error()
        key_columns = [self._name_column, *schema.axes, schema.building, schema.floor]
        key_columns += [schema.device, schema.walk] if columns.scan is None else []
        self.key_columns = [column for column in key_columns if column is not None]
        self._get_raw_key = itemgetter(*self.key_columns)
        self._scans_by_raw_key: dict[Hashable, int] = {}
        self._scans_by_key: dict[Hashable, int] = {}

    def assign_scan(self, line: int, cells: list[str]) -> int:
        """Return the index of the scan that the row `cells` belongs to, which is added if new."""
        raw_key = self._get_raw_key(cells)
        if (scan := self._scans_by_raw_key.get(raw_key)) is None:
            scan = self._scans_by_raw_key[raw_key] = self._find_or_add_scan(line, cells)
        return scan

    def build_survey(self, is_log: bool, notes: Sequence[str] = ()) -> Survey:
        """Check the grouping and build the survey. Unless `is_log`, note how it was inferred."""
        builder = self._builder
        if self._columns.scan is None and builder.scan_indices:
            suffix = ", until an id repeats" if builder.split_merged_scans() else ""
            sizes = np.bincount(builder.scan_indices)
            size = np.median(sizes[sizes > 0])
            if size <= _MAX_FRAGMENT_SIZE and len(builder.transmitters) > 2 * size:
                raise self._create_scan_column_error()
            if not is_log:
                key = "position" if self._name_column is None else "time and position"
                builder.notes.append(f"a scan is the rows with the same {key}{suffix}")
        survey = self._parser.build_survey(notes)
        if len(survey) >= _MIN_SCANS_FOR_OVERLAP and survey.rssi.nnz == len(survey.transmitters):
            raise SurveyError(
                f"{builder.name}, column {self._schema.names[self._columns.id]}: no id is in two "
                "scans, so these look like row numbers; name the transmitter column, "
                "as in --columns id=Radio"
            )
        return survey

    def _find_or_add_scan(self, line: int, cells: list[str]) -> int:
        parser, builder, name = self._parser, self._builder, ""
        if (column := self._name_column) is not None:
            if not (name := cells[column].strip()):
                raise parser.create_error(line, cells, column, "the scan's name, number or time")
            if column == self._columns.scan and ROUNDED_NUMBER.fullmatch(name):
                expected = "a name that a spreadsheet has not rounded"
                raise parser.create_error(line, cells, column, expected)
        label = parser.parse_label(line, cells)
        if (key := self._get_key(name, label)) not in self._scans_by_key:
            self._scans_by_key[key] = builder.add_scan(label)
        first = builder.labels[self._scans_by_key[key]]
        if (label.position, label.floor.key) != (first.position, first.floor.key):
            raise SurveyError(
                f"{builder.format_location(line)}: scan {name[:40]!r} is at another position on "
                f"line {first.line}; each scan needs one position and a unique name"
            )
        return self._scans_by_key[key]

    def _get_key(self, name: str, label: ScanLabel) -> Hashable:
        if self._columns.scan is not None:
            return name
        # A level column may hold signal bars, which must not split a scan into floors.
        floor = None if name and self._schema.floor == self._schema.level else label.floor.key
        return name, label.metadata.device, label.metadata.walk, label.position, floor

    def _create_scan_column_error(self) -> SurveyError:
        return SurveyError(
            f"{self._builder.format_location(self._header_line)}: no scan column, and times and "
            "positions do not identify the scans; add one, or name it, as in --columns scan=Sample"
        )
