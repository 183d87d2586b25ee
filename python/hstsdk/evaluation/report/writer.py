"""Writes an evaluation as one self-contained HTML page without scripts."""

from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from hstsdk.artifacts.manifest import Manifest
from hstsdk.core.floors import Floor, format_floor_name
from hstsdk.errors import HstError, translate_os_errors
from hstsdk.evaluation.predictions import EvaluationMetrics, compute_metrics
from hstsdk.evaluation.report import charts
from hstsdk.evaluation.report.error_hotspots import find_error_hotspots
from hstsdk.survey.dataset import Survey
from hstsdk.survey.tabular.cell_parsing import parse_number
from hstsdk.utils.atomic_io import write_atomically
from hstsdk.utils.text import format_count, format_truncated_list

if TYPE_CHECKING:
    from hstsdk.evaluation.evaluator import Evaluation

_SIGNATURE = b'<meta name="generator" content="hstsdk">'
_MAX_DEVICES = 50


def check_report_path(path: Path) -> None:
    """Raise `HstError` unless `path` is an HTML file that is new, empty or an earlier report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise HstError(f"{path}: a report's name must end in .html")
    with translate_os_errors(HstError, path):
        if path.exists() and (page := path.read_bytes()) and _SIGNATURE not in page:
            raise HstError(f"{path}: not an hstsdk report, so it was not replaced")


def write_report(
    path: Path,
    model: Path,
    manifest: Manifest,
    survey: Survey,
    predictions: pd.DataFrame,
    evaluation: Evaluation,
) -> None:
    """Write `evaluation`, and charts of its `predictions` for `survey`, to `path`."""
    hotspots, scale = find_error_hotspots(predictions), charts.ErrorScale(evaluation.p95_error)
    floor_maps = (
        charts.plot_floor_map(rows, scale, [h for h in hotspots if h.floor_index == index])
        for index, rows in predictions.groupby("true_floor")
    )
    loader = PackageLoader("hstsdk.evaluation.report", ".")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"format_count": format_count, "format_number": format}
    page = templates.get_template("page.html").render(
        # Base names only, because a report is shared and a path may identify its author.
        model_name=model.resolve().name,
        survey_name=format_truncated_list([PurePath(name).name for name in survey.source_names]),
        evaluation=evaluation,
        frame=manifest.frame,
        floors=survey.floors,
        format_floor_title=_format_floor_title,
        distribution_chart=charts.plot_error_distribution(predictions, manifest.frame.unit_name),
        calibration_chart=charts.plot_radius_calibration(predictions, manifest.frame.unit_name),
        legend=scale.legend,
        floor_maps=list(zip(evaluation.floors, floor_maps, strict=True)),
        hotspots=hotspots,
        confusion=_tabulate_confusion(predictions, survey.floors, manifest.floors),
        devices=_compute_device_metrics(predictions),
        max_devices=_MAX_DEVICES,
    )
    with translate_os_errors(HstError, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, page.encode(errors="replace"))


def _format_floor_title(building: str, label: str) -> str:
    """Prefix a numeric `building` or `label` with its noun."""
    building = f"Building {building}" if building.isdecimal() else building
    return format_floor_name(building, label if parse_number(label) is None else f"Floor {label}")


def _tabulate_confusion(
    predictions: pd.DataFrame, survey_floors: tuple[Floor, ...], model_floors: tuple[Floor, ...]
) -> pd.DataFrame:
    """Return a square matrix of scan counts by floor name, with true floors as rows."""
    counts = pd.crosstab(predictions.true_floor, predictions.floor)
    rows = [survey_floors[index] for index in counts.index]
    columns = [model_floors[int(index)] for index in counts.columns]
    # The survey and the model may spell one floor differently.
    names = dict(sorted({floor.key: floor.name for floor in (*columns, *rows)}.items()))
    counts = pd.DataFrame(counts.to_numpy(), [f.key for f in rows], [f.key for f in columns])
    square = counts.reindex(index=[*names], columns=[*names], fill_value=0)
    return square.set_axis([*names.values()])


def _compute_device_metrics(predictions: pd.DataFrame) -> dict[str, EvaluationMetrics]:
    """Return the metrics of the most frequent device models, in descending order of scans."""
    groups = predictions.groupby("device", sort=False)
    names = groups.size().sort_values(ascending=False, kind="stable").index[:_MAX_DEVICES]
    return {name: compute_metrics(groups.get_group(name)) for name in names}
