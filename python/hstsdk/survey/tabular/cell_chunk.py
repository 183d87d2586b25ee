"""Dictionary-encoded rows of a table, so that each distinct cell is parsed once per chunk."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hstsdk.errors import SurveyError

CELLS_PER_CHUNK = 2**18

type Row = tuple[int, list[str]]
"""A line number and the cells."""


@dataclass(frozen=True)
class CellChunk:
    """The cell in row r and column c is `values[codes[r, c]]`."""

    lines: NDArray[np.int64]
    codes: NDArray[np.int64]
    values: NDArray[np.object_]

    def get_row(self, row: int | np.integer) -> Row:
        """Decode the row with index `row`."""
        return int(self.lines[row]), self.values.take(self.codes[row]).tolist()

    def select_rows(self, rows: NDArray[Any] | slice) -> CellChunk:
        """Return the chunk with only `rows`."""
        return replace(self, lines=self.lines[rows], codes=self.codes[rows])

    def drop_rows(self, cells: Sequence[str]) -> CellChunk:
        """Drop the rows that equal `cells`, ignoring outer whitespace and byte order marks."""
        rows = np.arange(len(self.lines))
        for column, expected in enumerate(cells):
            is_match = self.map_codes(self.codes[rows, column], partial(_is_equal, expected), bool)
            if not len(rows := rows[is_match]):
                return self
        return self.select_rows(np.delete(np.arange(len(self.lines)), rows))

    def map_codes(
        self, codes: NDArray[np.int64], parse: Callable[[str], object], dtype: type
    ) -> NDArray[Any]:
        """Apply `parse` to the cells with `codes`. In a `dtype` of float, None becomes NaN."""
        import pandas as pd

        inverse, distinct = pd.factorize(codes)
        return np.array(list(map(parse, self.values[distinct])), dtype)[inverse]

    def map_column(
        self, column: int | None, parse: Callable[[str], object], dtype: type
    ) -> NDArray[Any]:
        """Like `map_codes` for `column`. A `column` of None has empty cells."""
        if column is None:
            return np.full(len(self.lines), parse(""), dtype)
        return self.map_codes(self.codes[:, column], parse, dtype)

    def group_rows(self, columns: Iterable[int | None]) -> tuple[Iterator[Row], NDArray[np.int64]]:
        """Group by `columns`. Return the groups' first rows in file order, and each row's group."""
        import pandas as pd

        groups = np.zeros(len(self.lines), np.int64)
        for codes in (self.codes[:, column] for column in columns if column is not None):
            groups = pd.factorize(groups * len(self.values) + codes)[0]
        return map(self.get_row, np.unique(groups, return_index=True)[1]), groups


def encode_rows(rows: Iterable[Row]) -> Iterator[CellChunk]:
    """Encode `rows`, which have equal lengths, in chunks."""
    for batch in iterate_batches(rows, lambda row: len(row[1]), CELLS_PER_CHUNK):
        lines, cells = zip(*batch, strict=True)
        codes_by_value: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(codes_by_value.__getitem__, chain.from_iterable(cells)), np.int64)
        values = np.array(list(codes_by_value), object)
        yield CellChunk(np.array(lines), codes.reshape(len(lines), -1), values)


def iterate_batches[Item](
    items: Iterable[Item], get_size: Callable[[Item], int], batch_size: int
) -> Iterator[list[Item]]:
    """Batch `items` by total size. The items before an error are yielded before it is raised."""
    batch, size, error = list[Item](), 0, None
    try:
        for item in items:
            batch.append(item)
            if (size := size + get_size(item)) >= batch_size:
                yield batch
                batch, size = [], 0
    except SurveyError as cause:
        error = cause
    if batch:
        yield batch
    if error:
        raise error


def _is_equal(expected: str, cell: str) -> bool:
    return cell.strip().lstrip("\ufeff") == expected
