"""Finds the surveys in a file, a directory or an archive, and selects a reader by content."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any

from hstsdk import limits
from hstsdk.errors import SurveyError, translate_os_errors
from hstsdk.survey.builder import SurveyBuilder
from hstsdk.survey.dataset import Survey
from hstsdk.survey.readers import anyplace, delimited, getsensordata, json_lines, workbook
from hstsdk.survey.readers.archives import open_gzip, open_zip
from hstsdk.survey.tabular.column_schema import ReadOptions
from hstsdk.survey.tabular.long_format import read_long_table
from hstsdk.survey.tabular.raw_table import HEAD_LINE_COUNT, RawTable, UnrecognizedFormatError
from hstsdk.survey.tabular.row_parsing import RowParser
from hstsdk.survey.tabular.wide_format import WideTableReader
from hstsdk.utils.line_reader import read_bounded_lines
from hstsdk.utils.text import format_truncated_list

_GZIP_MAGIC, _ZIP_MAGIC, _OLE_MAGIC = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# In a directory, a file with such a suffix is required to be a survey. Others may be skipped.
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson"}
_IGNORED_PREFIXES = (".", "~$", "__MACOSX")
_MAX_ARCHIVE_DEPTH = 4


class SurveyFileScanner:
    """Yields surveys lazily, so that the caller can stop at a limit."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._path, self._read_names, self._skipped_names = "", list[str](), list[str]()
        self.matched_roles: set[str] = set()
        """The roles in `options.columns` that some table has had."""

    def scan_path(self, path: Path) -> Iterator[Survey]:
        """Yield the surveys in the file or directory `path`."""
        self._path = str(path)
        with translate_os_errors(SurveyError, path):
            files = sorted(path.rglob("*")) if path.is_dir() else [path]
            for file in files:
                if not file.is_dir() and not _is_ignored(file.relative_to(path)):
                    for survey in self._scan_file(file, file == path or _is_table(file.name)):
                        self._read_names.append(survey.name)
                        yield survey
        if not self._read_names:
            raise SurveyError(f"{path}: no survey files in this directory")

    def pop_notes(self) -> list[str]:
        """Return notes on the files that the last `scan_path` merged and skipped, and reset."""
        names = [name.removeprefix(self._path).lstrip("/\\, ") for name in self._read_names]
        notes = [f"merged {format_truncated_list(names, 8)}"] if len(names) > 1 else []
        if self._skipped_names:
            notes.append(f"skipped, as not surveys: {format_truncated_list(self._skipped_names)}")
        self._read_names, self._skipped_names = [], []
        return [f"{self._path}: {note}" for note in notes]

    def _scan_file(self, path: Path, required: bool) -> Iterator[Survey]:
        with translate_os_errors(SurveyError, path), path.open("rb") as stream:
            if path.stat().st_size <= limits.MAX_FILE_BYTES:
                yield from self._scan_stream(str(path), stream, required, depth=0)
            elif required:
                raise limits.create_limit_error(str(path), limits.MAX_FILE_BYTES >> 30, "GiB")
            else:
                self._skipped_names.append(str(path))

    def _scan_stream(self, name: str, stream: Any, required: bool, depth: int) -> Iterator[Survey]:
        """`stream` is binary and has `peek`. `required` makes an unknown format an error."""
        if depth > _MAX_ARCHIVE_DEPTH:
            raise SurveyError(f"{name}: over {_MAX_ARCHIVE_DEPTH} nested archives; extract it")
        try:
            start = stream.peek(len(_ZIP_MAGIC))
            if start.startswith(_GZIP_MAGIC):
                with open_gzip(name, stream) as decompressed:
                    yield from self._scan_stream(name, decompressed, required, depth + 1)
            elif start.startswith(_ZIP_MAGIC):
                yield from self._scan_zip(name, stream.read(), required, depth + 1)
            elif start.startswith(_OLE_MAGIC):
                yield from self._scan_workbook(name, stream.read(), required)
            elif b"\0" in start and not required:
                raise UnrecognizedFormatError(name)
            else:
                # Each format handles invalid bytes itself: a log may have them in an SSID.
                with io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="") as text:
                    yield self._read_text(name, text, required)
        except UnrecognizedFormatError as error:
            if required:  # Another type, so that an enclosing archive does not skip it.
                raise SurveyError(str(error)) from error.__cause__
            self._skipped_names.append(name)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as cause:
            raise SurveyError(f"{name}: truncated or corrupt ({cause})") from cause

    def _scan_zip(self, name: str, content: bytes, required: bool, depth: int) -> Iterator[Survey]:
        read_count, skipped_count = len(self._read_names), len(self._skipped_names)
        with open_zip(name, content) as archive:
            if _WORKBOOK_MEMBERS & set(archive.namelist()):
                yield from self._scan_workbook(name, content, required)
                return
            members = [
                member
                for member in sorted(archive.namelist())
                if not member.endswith("/") and not _is_ignored(PurePath(member))
            ]
            for member in members:
                with archive.open(member) as stream:
                    is_required = _is_table(member) or (required and len(members) == 1)
                    yield from self._scan_stream(f"{name}/{member}", stream, is_required, depth)
        if len(self._read_names) == read_count:
            del self._skipped_names[skipped_count:]
            raise UnrecognizedFormatError(f"{name}: no survey files in it")

    def _scan_workbook(self, name: str, content: bytes, required: bool) -> Iterator[Survey]:
        return map(self._read_table, workbook.read_tables(name, content, self._options, required))

    def _read_text(self, name: str, stream: IO[str], required: bool) -> Survey:
        remaining_lines = read_bounded_lines(stream, name, SurveyError)
        try:
            head = list(islice(remaining_lines, HEAD_LINE_COUNT))
        except SurveyError as cause:
            raise UnrecognizedFormatError(str(cause)) from None
        lines = chain(head, remaining_lines)
        if not (stripped_head := [text.strip() for text in head if text.strip()]):
            raise UnrecognizedFormatError(f"{name}: the file is empty")
        if getsensordata.matches_format(stripped_head):
            return getsensordata.read_log(name, lines, self._options)
        if anyplace.matches_format(stripped_head):
            return anyplace.read_log(name, lines, self._options)
        if json_lines.matches_format(stripped_head):
            return self._read_table(json_lines.read_table(name, lines, self._options, required))
        return self._read_table(delimited.read_table(name, head, lines, self._options, required))

    def _read_table(self, table: RawTable) -> Survey:
        schema = table.get_schema(self._options)
        self.matched_roles |= schema.named_roles
        parser = RowParser(SurveyBuilder(table.name, table.notes), schema, table.has_decimal_commas)
        if schema.reading:
            return read_long_table(table, parser, schema.reading)
        return WideTableReader(parser).read_table(table)


def _is_table(name: str) -> bool:
    return PurePath(name.lower().removesuffix(".gz")).suffix in _TABLE_SUFFIXES


def _is_ignored(path: PurePath) -> bool:
    return any(part.startswith(_IGNORED_PREFIXES) for part in path.parts)
