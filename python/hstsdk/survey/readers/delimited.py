"""Reads CSV files with commas, semicolons, tabs or vertical bars as the delimiter."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

import numpy as np

from hstsdk.errors import SurveyError
from hstsdk.survey.tabular.cell_chunk import CellChunk, Row, encode_rows, iterate_batches
from hstsdk.survey.tabular.column_schema import ReadOptions
from hstsdk.survey.tabular.raw_table import (
    RawTable,
    UnrecognizedFormatError,
    create_row_error,
    find_header,
    is_blank,
)

_RECORDER_HEADER = ["scan", "timestamp", "building", "floor", "x", "y", "id", "rssi", "device"]
_CHARACTERS_PER_CHUNK = 2**21
_MASKS_BY_LENGTH = np.array([256**length - 1 for length in range(9)], np.uint64)


def read_table(
    name: str, head: list[str], lines: Iterator[str], options: ReadOptions, required: bool
) -> RawTable:
    """Read `lines`, which start with `head`. If `required`, any first row is the header."""
    rows = [
        (line, [cell.strip().strip('"') for cell in text.split(_detect_delimiter(text))])
        for line, text in enumerate(head, 1)
    ]
    header, notes = find_header(name, rows, options)
    if header is None and not required:
        raise UnrecognizedFormatError(name)
    skip_count = (header or next((row for row in rows if not is_blank(row[1])), rows[0]))[0] - 1
    delimiter, lines = _detect_delimiter(head[skip_count]), islice(lines, skip_count, None)
    splitter = _RowSplitter(name, delimiter, skip_count)
    if (header := next(splitter.split_strictly(lines), None)) is None:
        raise SurveyError(f"{name}: the file is empty")
    chunks = splitter.split_chunks(lines)
    return RawTable(name, header, chunks, notes, delimiter == ";", header[1] == _RECORDER_HEADER)


def _detect_delimiter(text: str) -> str:
    return max(",;\t|", key=text.count)


class _RowSplitter:
    """Splits chunks of unquoted, full-width rows in bulk. `csv` splits and checks all others."""

    def __init__(self, name: str, delimiter: str, line: int) -> None:
        self._name, self._delimiter = name, delimiter
        self._line, self._text = line, ""  # The number and text of the last consumed line.
        self._width = 0

    def split_chunks(self, lines: Iterator[str]) -> Iterator[CellChunk]:
        for batch in iterate_batches(lines, len, _CHARACTERS_PER_CHUNK):
            end_line = self._line + len(batch)
            if content := self._join_regular_lines(batch):
                yield self._split_in_bulk(content)
                self._line = end_line
            else:  # A quoted cell may continue past the batch.
                yield from encode_rows(self.split_strictly(chain(batch, lines), end_line))

    def split_strictly(self, lines: Iterable[str], end_line: float = np.inf) -> Iterator[Row]:
        """Yield the non-blank rows that start up to `end_line`. The first row sets the width."""
        texts = self._track_lines(lines)
        reader = csv.reader(texts, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        start_line = self._line + 1
        try:
            for cells in reader:
                if not is_blank(cells):
                    self._width = width = self._width or len(cells)
                    if len(cells) < width or any(cells[width:]):
                        raise self._create_width_error(start_line, len(cells))
                    yield self._line, cells[:width]
                if (start_line := self._line + 1) > end_line:
                    return
        except csv.Error as cause:
            message = f", line {start_line}: not CSV, or an unmatched quote ({cause})"
            raise self._create_error(start_line, message) from cause
        except UnicodeEncodeError as cause:
            message = f": not UTF-8 text (line {self._line + 1}); save it as CSV UTF-8"
            raise self._create_error(start_line, message) from cause

    def _track_lines(self, lines: Iterable[str]) -> Iterator[str]:
        for self._text in lines:
            self._text.encode()  # Invalid bytes fail per line, so the earlier rows are kept.
            self._line += 1
            yield self._text

    def _create_width_error(self, start_line: int, cell_count: int) -> SurveyError:
        message = f", line {start_line}: {cell_count} cells under {self._width} columns"
        if cell_count < self._width:
            return self._create_error(start_line, f"{message} (the file may be truncated)")
        return SurveyError(f"{self._name}{message} (an extra delimiter, or a decimal comma?)")

    def _create_error(self, start_line: int, suffix: str) -> SurveyError:
        if self._line > start_line:  # A row that spans several lines does not count as truncated.
            return SurveyError(self._name + suffix)
        return create_row_error(self._name + suffix, self._text)

    def _join_regular_lines(self, batch: list[str]) -> bytes | None:
        """Return `batch` as UTF-8 with LF line ends, if no line needs the rules of `csv`."""
        text, counts = "".join(batch), set(map(str.count, batch, repeat(self._delimiter)))
        if self._width < 2 or counts != {self._width - 1} or '"' in text or "\0" in text:
            return None
        if any(map(re.compile(rf"[\s{self._delimiter}]*").fullmatch, batch)):  # A blank row.
            return None
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        try:
            return text.encode() if max(map(len, batch)) < csv.field_size_limit() else None
        except UnicodeEncodeError:
            return None

    def _split_in_bulk(self, content: bytes) -> CellChunk:
        """Hash each cell of up to 8 bytes as a uint64, which is faster than `pandas.read_csv`."""
        import pandas as pd

        delimiter = self._delimiter.encode()
        body = content.removesuffix(b"\n").replace(b"\n", delimiter)
        buffer = b"".join([delimiter, body, delimiter, bytes(8)])
        boundaries = np.flatnonzero(np.frombuffer(buffer, np.uint8) == ord(delimiter))
        lengths = np.diff(boundaries) - 1
        long_cells = np.flatnonzero(lengths > 8)
        lengths[long_cells] = 0  # Their first 8 bytes may end within a character.
        # Element i of this overlapping view holds the 8 bytes after offset i.
        windows = np.ndarray(len(buffer) - 8, "<u8", buffer, offset=1, strides=1)
        words = windows.take(boundaries[:-1])
        words &= _MASKS_BY_LENGTH.take(lengths)
        codes, short_values = pd.factorize(words, size_hint=1024)

        starts, ends = (boundaries[long_cells] + 1).tolist(), boundaries[long_cells + 1].tolist()
        texts = [buffer[start:end].decode() for start, end in zip(starts, ends, strict=True)]
        long_codes, long_values = pd.factorize(np.array(texts, object))
        codes[long_cells] = len(short_values) + long_codes
        distinct = chain(map(bytes.decode, short_values.view("S8")), long_values)
        values = np.array([value.lstrip(" ") for value in distinct], object)
        lines = self._line + 1 + np.arange(len(codes) // self._width)
        return CellChunk(lines, codes.reshape(-1, self._width), values)
