"""--version and --verbose, which act while the command line is parsed."""

import logging
import platform
from typing import Annotated

import typer

_logger = logging.getLogger(__name__)
_LOGGED_PACKAGES = ("hstsdk", "torch", "executorch", "onnxruntime", "coremltools")


def _describe_package(name: str) -> str:
    from importlib.metadata import PackageNotFoundError, version  # Too slow for every start.

    try:
        return f"{name} {version(name)}"
    except PackageNotFoundError:
        return f"{name} (not installed)"


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(_describe_package("hstsdk"))
        raise typer.Exit


def _configure_logging(is_requested: bool) -> None:
    if is_requested:
        logging.basicConfig(
            format="%(asctime)s %(levelname)s %(name)s: %(message)s", datefmt="%H:%M:%S"
        )
        logging.captureWarnings(True)
        logging.getLogger("hstsdk").setLevel(logging.DEBUG)
        packages = ", ".join(map(_describe_package, _LOGGED_PACKAGES))
        _logger.info("%s; Python %s, %s", packages, platform.python_version(), platform.platform())


Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version."),
]
Verbose = Annotated[
    bool,
    typer.Option(
        "--verbose",
        "-v",
        callback=_configure_logging,
        help="Log each step, and the converters' warnings, to stderr.",
    ),
]
