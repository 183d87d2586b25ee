"""A header and chunks of unparsed cells: the common form of the tabular file formats."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hstsdk.errors import SurveyError
from hstsdk.survey.tabular.cell_chunk import CellChunk, Row
from hstsdk.survey.tabular.cell_parsing import parse_number
from hstsdk.survey.tabular.column_schema import (
    ColumnSchema,
    ReadOptions,
    identify_columns,
    is_header,
)
from hstsdk.utils.text import format_count

HEAD_LINE_COUNT = 50
"""The format and the header of a file must be evident within this many lines."""

_MIN_NUMBERS_PER_DATA_ROW = 3


class UnrecognizedFormatError(SurveyError):
    """Nothing identifies the file as a survey, so it is skipped in a directory or an archive."""


class TruncatedRowError(SurveyError):
    """The file ends in the middle of a row. The rows before it are intact."""


@dataclass(frozen=True)
class RawTable:
    """`chunks` are read lazily, and have as many columns as `header`."""

    name: str
    header: Row
    chunks: Iterable[CellChunk]
    notes: tuple[str, ...] = ()
    has_decimal_commas: bool = False
    """Whether the format implies that a comma in a number is a decimal mark."""
    is_log: bool = False
    """Whether a phone app wrote the file: its columns are fixed, and its end may be truncated."""

    def get_schema(self, options: ReadOptions) -> ColumnSchema:
        """Identify the columns in the header, or raise `SurveyError`."""
        return identify_columns(self.header[1], options, f"{self.name}, line {self.header[0]}")


def find_header(
    name: str, head: list[Row], options: ReadOptions
) -> tuple[Row | None, tuple[str, ...]]:
    """Return the header among the rows `head`, or None, and a note if a title precedes it."""
    rows = [(line, cells) for line, cells in head if not is_blank(cells)]
    for index, (line, cells) in enumerate(rows):
        if not is_header(cells, options):
            continue
        for title_line, title in rows[:index]:
            if sum(parse_number(cell) is not None for cell in title) >= _MIN_NUMBERS_PER_DATA_ROW:
                raise SurveyError(
                    f"{name}, line {title_line}: numbers above the header on line {line}"
                )
        note = f"skipped {format_count(index, 'line')} above the header"
        return (line, cells), (note,) if index else ()
    return None, ()


def is_blank(cells: list[str]) -> bool:
    """Return whether `cells` hold only whitespace."""
    return not any(map(str.strip, cells))


@contextmanager
def ignore_truncated_row(notes: list[str]) -> Iterator[None]:
    """Add a note to `notes` in place of `TruncatedRowError`, which a crash of a logger causes."""
    try:
        yield
    except TruncatedRowError:
        notes.append("the last line is truncated, so it was skipped")


def create_row_error(message: str, text: str) -> SurveyError:
    """Return the error for an incomplete line `text`, which is truncated if it has no line end."""
    return (SurveyError if text.endswith(("\n", "\r")) else TruncatedRowError)(message)
