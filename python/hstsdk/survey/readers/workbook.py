"""Reads spreadsheet workbooks: every visible sheet that has a survey's header."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hstsdk.errors import SurveyError
from hstsdk.survey.tabular.cell_chunk import Row, encode_rows
from hstsdk.survey.tabular.column_schema import ReadOptions
from hstsdk.survey.tabular.raw_table import (
    HEAD_LINE_COUNT,
    RawTable,
    UnrecognizedFormatError,
    find_header,
    is_blank,
)
from hstsdk.utils.text import format_truncated_list


def read_tables(name: str, content: bytes, options: ReadOptions, required: bool) -> list[RawTable]:
    """Open the workbook `content`. If `required`, any first row is accepted as a header."""
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as cause:
        raise UnrecognizedFormatError(f"{name}: not a readable workbook ({cause})") from cause

    tables, fallback = {}, None
    for sheet in sheets:
        if sheet.height and (head := list(islice(_iterate_rows(sheet), HEAD_LINE_COUNT))):
            table_name = f"{name}, sheet {sheet.name}"
            header, notes = find_header(table_name, head, options)
            rows = islice(_iterate_rows(sheet), head.index(header or head[0]) + 1, None)
            table = RawTable(table_name, header or head[0], encode_rows(rows), notes)
            fallback = fallback or table
            if header:
                tables[sheet.name] = table
    if not tables:
        if not required or fallback is None:
            raise UnrecognizedFormatError(f"{name}: the workbook is empty")
        return [fallback]
    if len(tables) > 1 and options.requires_positions:
        # Workbooks often have one sheet per floor, and those must not merge into one floor.
        for table in tables.values():
            if table.get_schema(options).floor is None:
                raise SurveyError(
                    f"{table.name}, line {table.header[0]}: no floor column; {name} has scans on "
                    "several sheets, so each needs one"
                )
    first, *others = tables.values()
    if unused := [sheet_name for sheet_name in workbook.sheet_names if sheet_name not in tables]:
        note = f"sheets not used: {format_truncated_list(unused)}"
        first = replace(first, notes=(*first.notes, note))
    return [first, *others]


def _iterate_rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, values in enumerate(sheet.iter_rows(), 1):
        cells = [
            repr(value).removesuffix(".0") if type(value) is float else str(value)
            for value in values
        ]
        if not is_blank(cells):
            yield line, cells
