"""Selects the inspection for a survey, a model, or scans against a model."""

from os import PathLike
from pathlib import Path

from hstsdk.artifacts.detection import is_model, read_manifest
from hstsdk.errors import HstError
from hstsdk.inference.localizer import Localizer
from hstsdk.inspection.drift import Drift, inspect_drift
from hstsdk.inspection.model_summary import ModelInspection, inspect_model
from hstsdk.inspection.survey_checks import SurveyInspection, inspect_survey
from hstsdk.survey.dataset import Survey
from hstsdk.survey.loading import (
    BUILT_IN_SURVEYS,
    ColumnNames,
    Sources,
    normalize_sources,
    read_scans,
    read_survey,
)


def inspect(
    sources: Sources, against: str | PathLike[str] | None = None, *, columns: ColumnNames = None
) -> SurveyInspection | ModelInspection | Drift:
    """Return a survey's coverage and findings, a model's summary, or the drift since training.

    Args:
        sources: Surveys, or one model.
        against: A model to compare `sources` with. They then need no positions.
        columns: Column names by role, for columns that are not recognized.
    """
    sources = normalize_sources(sources)
    paths = (Path(s) for s in sources if not isinstance(s, Survey) and s not in BUILT_IN_SURVEYS)
    if model := next(filter(is_model, paths), None):
        if len(sources) > 1 or against:
            raise HstError(f"{model}: is a model; inspect it alone, or give scans and --against it")
        return inspect_model(read_manifest(model))
    if against:
        return inspect_drift(Localizer.load(against), read_scans(sources, columns))
    return inspect_survey(read_survey(sources, columns=columns))
