"""Parses a single cell as a number, an RSSI value, a time or a label."""

import math
import re
from datetime import UTC, datetime
from functools import lru_cache

from hstsdk.core.rssi import MISSING_RSSI_DBM

ROUNDED_NUMBER = re.compile(r"\s*\d([.,]\d+)?E\+\d+\s*")
"""A long digit string that a spreadsheet has converted to scientific notation."""

_MIN_RSSI_DBM = MISSING_RSSI_DBM + 1e-5  # A lower value rounds to MISSING_RSSI_DBM in float32.
_MAX_SECONDS = 1e11
_MISSING_WORDS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "null", "none"}
_MISSING_VALUES = (0, 100, 127)
_POSITIVE_NUMBER = re.compile(r"\s*\+?\d+([.,]\d+)?\s*%?\s*")
# A leading apostrophe stops a spreadsheet from evaluating text. The recorders have the same rule.
_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)'*[-=+@]")
_FORMULA_ESCAPE = re.compile(r"^'(?='*[-=+@])")


@lru_cache(maxsize=4096)
def parse_number(cell: str) -> float | None:
    """Parse `cell` with either decimal mark, or return None."""
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def parse_rssi(cell: str) -> float | None:
    """Return `cell` in dBm, `MISSING_RSSI_DBM` for a missing value, or None if it is invalid."""
    text = cell.strip().lower()
    value = parse_number(text.removesuffix("dbm"))
    if value is None:
        return MISSING_RSSI_DBM if text in _MISSING_WORDS else None
    if value in _MISSING_VALUES or value < _MIN_RSSI_DBM or math.isnan(value):
        return MISSING_RSSI_DBM
    return value if value <= -1 else None


def parse_seconds(cell: str, in_milliseconds: bool) -> float:
    """Return a number or an ISO 8601 time in `cell` as seconds, or NaN for anything else."""
    if (value := parse_number(cell)) is None:
        try:
            timestamp = datetime.fromisoformat(cell.strip())
        except ValueError:
            return math.nan
        return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp()
    if not math.isfinite(value) or ROUNDED_NUMBER.fullmatch(cell):
        return math.nan
    value /= 1000 if in_milliseconds else 1
    while value > _MAX_SECONDS:  # A Unix time in a smaller unit.
        value /= 1000
    return value


@lru_cache(maxsize=4096)
def parse_text(cell: str) -> str:
    """Strip the whitespace and the formula escape from `cell`. The cache shares equal results."""
    return _FORMULA_ESCAPE.sub("", cell.strip())


def escape_formula_prefix(text: str) -> str:
    """Return a cell that a spreadsheet does not evaluate, and that `parse_text` maps to `text`."""
    return f"'{text}" if _FORMULA.match(text) else text


def describe_expected_rssi(cell: str) -> str:
    """Return the expectation for the error about an invalid RSSI `cell`."""
    expected = "an RSSI in dBm, such as -67 (empty or 100: not detected)"
    if _POSITIVE_NUMBER.fullmatch(cell):
        return f"{expected}; a percentage or a positive number must be converted to dBm first"
    return expected


def describe_expected_id(cell: str) -> str:
    """Return the expectation for the error about the id `cell`, or "" if it is valid."""
    if ROUNDED_NUMBER.fullmatch(cell):
        return "an id that a spreadsheet has not rounded"
    return "" if cell.strip() else "a transmitter id"


def format_missing_value(cell: str) -> str:
    """Return the name of the missing value `cell` for a note."""
    value = parse_number(cell)
    return (cell.strip() or "an empty cell") if value is None else f"{value:g}"
