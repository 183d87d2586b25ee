"""Tabulates each scan's estimate and error, through the `Localizer` that apps use."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from hstsdk.core.estimate import Position, Status
from hstsdk.core.floors import find_inconsistent_column
from hstsdk.errors import SurveyError
from hstsdk.evaluation.metrics import ErrorSummary, PositionErrors
from hstsdk.inference.localizer import Localizer
from hstsdk.survey.dataset import Survey
from hstsdk.survey.trajectories import group_trajectories
from hstsdk.utils.text import format_count

_POSITION_COLUMNS = ["floor", "x", "y", "radius", "floor_confidence"]


@dataclass(frozen=True)
class EvaluationMetrics(ErrorSummary):
    """The statistics of a group of predictions. docs/commands.md defines each field."""

    std_error: float
    min_error: float
    max_error: float
    radius_coverage: float
    refused: int
    """Scans rejected as outside. Their estimates still count in the other fields."""


def estimate_scans(localizer: Localizer, survey: Survey, track: bool = False) -> pd.DataFrame:
    """Return `is_rejected` and `_POSITION_COLUMNS` by scan index. `survey` needs no labels.

    `floor` indexes the model's floors, and `radius` is in survey units. A rejected scan keeps its
    position, and one without a known transmitter has NaN.
    """
    floors, scale = localizer.manifest.floors, localizer.manifest.frame.metres_per_unit
    floor_indices = {(floor.building, floor.label): index for index, floor in enumerate(floors)}
    # Preallocated, because a Position per scan would take several times the memory.
    rows = np.full((len(survey), len(_POSITION_COLUMNS)), np.nan)
    is_rejected = np.zeros(len(survey), bool)
    estimates = enumerate(map(localizer.estimate_without_rejection, survey.scans()))
    for index, (status, fix) in _track_survey(localizer, survey) if track else estimates:
        is_rejected[index] = status is Status.OUTSIDE
        if fix:
            floor = floor_indices[fix.building, fix.floor]
            rows[index] = floor, fix.x, fix.y, fix.accuracy / scale, fix.floor_confidence
    return pd.DataFrame(rows, columns=_POSITION_COLUMNS, copy=False).assign(is_rejected=is_rejected)


def predict_survey(
    localizer: Localizer, survey: Survey, model_name: str, track: bool = False
) -> pd.DataFrame:
    """Return the rows of `estimate_scans` that have a position, with their labels and errors.

    `survey` must be in the model's frame, and `true_floor` indexes its floors. `distance` is 2D
    and `error` is the EvAAL error, both in survey units.
    """
    estimates = estimate_scans(localizer, survey, track).dropna(subset="floor")
    if estimates.empty:
        raise SurveyError(f"{survey.name}: no scan detects a transmitter that {model_name} knows")
    if column := find_inconsistent_column(survey.floors + localizer.manifest.floors):
        raise SurveyError(
            f"{survey.name}: needs a {column} column if and only if the model has one"
        )
    true_xy, true_floor = survey.xy[estimates.index], survey.floor_index[estimates.index]
    errors = PositionErrors.from_offsets(
        estimates[["x", "y"]].to_numpy() - true_xy,
        [survey.floors[index] for index in true_floor],
        [localizer.manifest.floors[int(index)] for index in estimates.floor],
    )
    return estimates.astype({"floor": int}).assign(
        true_floor=true_floor,
        true_x=true_xy[:, 0],
        true_y=true_xy[:, 1],
        device=pd.Series(survey.devices, dtype="category"),
        distance=errors.distance,
        level_difference=errors.level_difference,
        is_building_hit=errors.is_building_hit,
        is_floor_hit=errors.is_floor_hit,
        error=errors.evaal,
        is_within_radius=errors.distance <= estimates.radius,
    )


def compute_metrics(predictions: pd.DataFrame) -> EvaluationMetrics:
    """Return the statistics of `predictions`, which are rows from `predict_survey`."""
    components = predictions.distance, predictions.level_difference, predictions.is_building_hit
    errors = PositionErrors(*map(np.asarray, components))
    return EvaluationMetrics(
        **asdict(errors.compute_summary()),
        std_error=float(errors.evaal.std()),
        min_error=float(errors.evaal.min()),
        max_error=float(errors.evaal.max()),
        radius_coverage=float(predictions.is_within_radius.mean()),
        refused=int(predictions.is_rejected.sum()),
    )


def _track_survey(
    localizer: Localizer, survey: Survey
) -> Iterator[tuple[int, tuple[Status, Position | None]]]:
    seconds = survey.seconds
    if untimed_count := int(np.isnan(seconds).sum()):
        raise SurveyError(
            f"{survey.name}: {format_count(untimed_count, 'scan')} without a time, which tracking "
            "requires; add a time column in seconds or ISO 8601, or try demo-walks"
        )
    for trajectory in group_trajectories(survey):
        tracker = localizer.tracker()
        for index in trajectory:
            yield index, tracker.update_without_rejection(survey.scan(index), seconds[index])
