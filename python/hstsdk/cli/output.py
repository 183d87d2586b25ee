"""The results of `train`, `export` and `evaluate`, which go to stdout."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hstsdk.core.floors import format_floor_name
from hstsdk.inspection.model_summary import inspect_model
from hstsdk.utils.text import format_count

if TYPE_CHECKING:
    from hstsdk.artifacts.manifest import Manifest
    from hstsdk.evaluation.evaluator import Evaluation
    from hstsdk_export import ExportResult

_PIPED_WIDTH = 1000  # Prevents truncated cells when stdout is not a terminal.
_METRIC_FORMATS = {
    "Scans": "{0.scans:,}",
    "Building\nhit": "{0.building_hit:.1%}",
    "Floor\nhit": "{0.floor_hit:.1%}",
    "Mean": "{0.mean_error:.2f}",
    "Median": "{0.median_error:.2f}",
    "95%": "{0.p95_error:.2f}",
    "In\nradius": "{0.radius_coverage:.0%}",
    "Rejected": "{0.refused:,}",
}


def print_training_result(manifest: Manifest, model_directory: Path) -> None:
    """Print `model_directory` and the validation error in `manifest`."""
    print(f"Wrote {model_directory}{', from simulated data' if manifest.simulated else ''}.")
    if manifest.held_out is None:
        print(
            "Too few reference points to validate: the error is unknown, the radius uncalibrated."
        )
    else:
        print(f"On {inspect_model(manifest).format_validation(manifest.held_out)}")
        print("The saved model was trained on those points too.")


def print_export_result(result: ExportResult) -> None:
    """Print the size and parity of `result` and, for iOS, the iPhone advice."""
    print(f"Wrote {result.path} ({result.size / 1000:,.0f} kB, int8).")
    if count := len(result.float_layers):
        print(
            f"Kept {format_count(count, 'layer')} in float, because int8 failed the parity check."
        )
    print(f"Against the float model: {result.parity}.")
    if result.target == "ios":
        if sys.platform != "darwin":
            print("That check interpreted the saved package. Core ML runs only on Apple systems.")
        for sentence in inspect_model(result.manifest).iphone_advice:
            print(sentence)


def print_evaluation_result(result: Evaluation) -> None:
    """Print the metrics of `result`, per floor and overall."""
    rows = (
        (format_floor_name(f.building, f.floor), [s.format(f) for s in _METRIC_FORMATS.values()])
        for f in result.floors
    )
    print_floor_table(_METRIC_FORMATS, rows, [s.format(result) for s in _METRIC_FORMATS.values()])
    print(
        "Errors, in survey units: distance + 4 per floor of difference + 50 for a wrong building."
    )
    if result.unscored:
        print(f"Not scored: {format_count(result.unscored, 'scan')} with no known transmitter.")
    if result.simulated:
        print("These scans are simulated.")


def print_floor_table(
    headers: Iterable[str], rows: Iterable[tuple[str, list[str]]], total: Sequence[str] = ()
) -> None:
    """Print `rows` of a floor name and one cell per entry of `headers`, then any `total`."""
    table = Table(
        Column("Floor", overflow="fold"),
        *(Column(header, justify="right", no_wrap=True) for header in headers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for name, cells in rows:
        table.add_row(Text(name), *cells)
    if total:
        table.add_row("All", *total, style="bold")
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)
