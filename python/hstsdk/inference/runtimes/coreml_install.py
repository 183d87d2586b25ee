"""Checks that coremltools is installed and usable."""

import logging
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from hstsdk.errors import ModelError
from hstsdk.utils.output_suppression import suppress_library_output

_logger = logging.getLogger(__name__)
# A build from source lacks the native libraries, but imports with only a warning.
_MODULES = ("coremltools", "coremltools.libmilstoragepython", "coremltools.libmodelpackage")


def require_coremltools(package: Path) -> None:
    """Raise `ModelError` for `package` if coremltools is missing or broken."""
    if find_spec("coremltools") is None:
        raise ModelError(
            f"{package}: coremltools is not installed; "
            "installing hstsdk adds it on macOS and x86-64 Linux, the only systems that it supports"
        )
    try:
        with suppress_library_output():
            for name in _MODULES:
                import_module(name)
    except Exception as cause:  # An import runs arbitrary code.
        _logger.debug("Importing coremltools failed", exc_info=True)
        raise ModelError(
            f"{package}: the coremltools installation is broken ({type(cause).__name__}: {cause}); "
            "reinstall hstsdk in a new environment"
        ) from cause
