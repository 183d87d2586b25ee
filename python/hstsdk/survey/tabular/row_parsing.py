"""Parses the cells in the rows of one table."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from hstsdk.core.floors import Floor, parse_floor_level
from hstsdk.errors import SurveyError
from hstsdk.survey.builder import ScanLabel, SurveyBuilder
from hstsdk.survey.dataset import ScanMetadata, Survey
from hstsdk.survey.position_checks import is_in_degrees
from hstsdk.survey.tabular.cell_parsing import parse_number, parse_seconds, parse_text
from hstsdk.survey.tabular.column_schema import ColumnSchema, normalize_column_name

MAX_COORDINATE = 1e9
_AMBIGUOUS_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s*")
_GROUPED_NUMBER = re.compile(
    r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}(?P<separator>[.,'\s])\d{3}((?P=separator)\d{3})*"
    r"((?!(?P=separator))[.,]\d+)?\s*"
)
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0e-\x1f\x7f]")
_EXPECTED_COORDINATE = "a coordinate, such as 12.5"
_EXPECTED_FLOOR = "a floor, such as 2, -1, 0.5, G or B1; for other labels, add a level column"


class RowParser:
    """Errors that depend on other rows are deferred until `build_survey`."""

    def __init__(
        self, builder: SurveyBuilder, schema: ColumnSchema, has_decimal_commas: bool = False
    ) -> None:
        self.builder, self.schema = builder, schema
        time_name = "" if schema.time is None else normalize_column_name(schema.names[schema.time])
        self.metadata_parsers: list[tuple[int | None, Callable[[str], object]]] = [
            (schema.device, parse_text),
            (schema.walk, parse_text),
            (schema.time, partial(parse_seconds, in_milliseconds=time_name.endswith("ms"))),
        ]
        """The column and the parser of each field of `ScanMetadata`."""
        self._floors: dict[Floor, Floor] = {}  # Scans share equal floors, to save memory.
        self._empty_building_error: SurveyError | None = None
        self._decimal_marks: set[str] = set()
        self._confirmed_marks = {".", ","} if has_decimal_commas else {"."}
        self._ambiguity_errors: dict[str, SurveyError] = {}

    def create_error(self, line: int, cells: list[str], column: int, expected: str) -> SurveyError:
        """Return the error for `cells[column]`, which is not what `expected` describes."""
        found = repr(cells[column][:40]) if cells[column].strip() else "an empty cell"
        return SurveyError(
            f"{self.builder.format_location(line)}, column {self.schema.names[column]}: "
            f"found {found}, expected {expected}"
        )

    def parse_label(self, line: int, cells: list[str]) -> ScanLabel:
        """Return the label of the scan that `cells` belong to."""
        fields = (parse("" if i is None else cells[i]) for i, parse in self.metadata_parsers)
        position, floor = self.parse_position(line, cells), self.parse_floor(line, cells)
        return ScanLabel(position, floor, ScanMetadata._make(fields), line)

    def parse_position(self, line: int, cells: list[str]) -> tuple[float, float] | None:
        """Return x and y from `cells`, or None if the schema has no position."""
        if not self.schema.axes:
            return None
        x, y = (self._parse_coordinate(line, cells, column) for column in self.schema.axes)
        return x, y

    def parse_floor(self, line: int, cells: list[str]) -> Floor:
        """Return the floor in `cells`. Its level is optional if the schema has no position."""
        schema, building, label, level = self.schema, "", "", None
        if schema.building is not None:
            building = parse_text(cells[schema.building])
            if _CONTROL_CHARACTER.search(building):
                expected = "a name without control characters"
                raise self.create_error(line, cells, schema.building, expected)
            if not building and schema.axes and not self._empty_building_error:
                self._empty_building_error = self.create_error(
                    line, cells, schema.building, "a building name, as in other rows"
                )
        if schema.floor is not None:
            label = parse_text(cells[schema.floor])
            if parse_number(label) is not None:
                label = label.replace(",", ".")
            level = parse_floor_level(label)
            if level is None and label and schema.level is not None:
                level = parse_floor_level(cells[schema.level].replace(",", "."))
            if level is None and schema.axes:
                raise self.create_error(line, cells, schema.floor, _EXPECTED_FLOOR)
        floor = Floor(building, label, 0.0 if level is None else level)
        return self._floors.setdefault(floor, floor)

    def build_survey(self, notes: Sequence[str] = (), ids: Sequence[str] | None = None) -> Survey:
        """Raise the deferred errors, then pass `notes` and `ids` to `SurveyBuilder.build`."""
        builder, schema = self.builder, self.schema
        if self._empty_building_error and any(label.floor.building for label in builder.labels):
            raise self._empty_building_error
        for mark, error in self._ambiguity_errors.items():
            if len(self._decimal_marks) > 1 or mark not in self._confirmed_marks:
                raise error
        is_planar = schema.axes and not schema.is_geographic
        if is_planar and builder.labels and is_in_degrees(builder.get_positions(), False):
            x_name, y_name = (schema.names[column] for column in schema.axes)
            raise SurveyError(
                f"{builder.name}: the positions look like degrees; specify the axes, "
                f"as in --columns lon={x_name},lat={y_name}"
            )
        return builder.build(schema.is_geographic, notes, ids)

    def _parse_coordinate(self, line: int, cells: list[str], column: int) -> float:
        cell = cells[column]
        if (value := parse_number(cell)) is None and (grouped := _GROUPED_NUMBER.fullmatch(cell)):
            self._decimal_marks.update({".": ",", ",": "."}.get(grouped["separator"], ""))
            value = parse_number(cell := cell.replace(grouped["separator"], ""))
        if value is None or not abs(value) < MAX_COORDINATE:
            raise self.create_error(line, cells, column, _EXPECTED_COORDINATE)
        if mark := "," if "," in cell else "." if "." in cell else None:
            self._decimal_marks.add(mark)
            if not _AMBIGUOUS_NUMBER.fullmatch(cell):
                self._confirmed_marks.add(mark)
            elif mark not in self._ambiguity_errors:
                expected = f"{_EXPECTED_COORDINATE}; this '{mark}' could mark decimals or thousands"
                self._ambiguity_errors[mark] = self.create_error(line, cells, column, expected)
        return value
