"""Suppresses other libraries' output, unless hstsdk logs at the DEBUG level."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr


def is_verbose() -> bool:
    """Return whether the hstsdk logger is enabled for DEBUG."""
    return logging.getLogger("hstsdk").isEnabledFor(logging.DEBUG)


@contextmanager
def suppress_library_output() -> Iterator[None]:
    """Discard warnings and progress bars, which the converters have no option to disable."""
    if is_verbose():
        yield
        return
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(previous_level)
