"""Errors that the user can correct. A message is one line: the file, the location and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class HstError(Exception):
    """Base class of every error that hstsdk raises on purpose."""


class SurveyError(HstError):
    """A survey cannot be found, read or used."""


class ModelError(HstError):
    """A model cannot be found, read or written."""


class ScanError(HstError):
    """A scan is not a mapping from transmitter ids to RSSI values."""


@contextmanager
def translate_os_errors(error_type: type[HstError], path: str | PathLike[str]) -> Iterator[None]:
    """Raise an `OSError` in the block as `error_type`, with the `path` that the user gave."""
    try:
        yield
    except OSError as cause:
        raise error_type(f"{path}: {cause.strerror or cause}") from cause
