"""Evaluates a model on scans with ground-truth positions."""

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import cast

from hstsdk.evaluation.predictions import EvaluationMetrics, compute_metrics, predict_survey
from hstsdk.inference.localizer import Localizer
from hstsdk.survey.bloom_filter import estimate_training_overlap
from hstsdk.survey.loading import ColumnNames, Sources, read_survey
from hstsdk.survey.reprojection import transform_to_model_frame


@dataclass(frozen=True)
class FloorMetrics(EvaluationMetrics):
    """The statistics of the scans on one true floor."""

    building: str
    floor: str


@dataclass(frozen=True)
class Evaluation(EvaluationMetrics):
    """The result of `evaluate`. Its fields are the JSON keys in docs/commands.md."""

    unscored: int
    """Scans without a transmitter that the model knows."""
    in_training: int | None
    """The estimated number of scans in the training set. None if the model has no profile."""
    simulated: bool
    floors: tuple[FloorMetrics, ...]

    @property
    def overlap_warning(self) -> str | None:
        """A message if some test scans are in the training set."""
        if not self.in_training:
            return None
        count = "All" if self.in_training >= self.scans else f"About {self.in_training:,} of"
        return (
            f"{count} {self.scans:,} test scans are in the training set, so the errors are "
            "underestimated. Test on scans that were collected separately."
        )


def evaluate(
    model: str | PathLike[str],
    surveys: Sources,
    *,
    columns: ColumnNames = None,
    report: str | PathLike[str] | None = None,
    track: bool = False,
) -> Evaluation:
    """Return a model's hit rates, and its errors in survey units.

    Args:
        model: A model directory, a .pte, an .mlpackage or an .onnx.
        surveys: Labelled scans. A built-in name, such as "demo", selects its test split.
        columns: Column names by role, for columns that are not recognized.
        report: An HTML file to write.
        track: Filter each trajectory with a tracker. Every scan needs a time.
    """
    if report is not None:
        from hstsdk.evaluation.report.writer import check_report_path, write_report

        check_report_path(Path(report))
    localizer = Localizer.load(model)
    frame, profile = localizer.manifest.frame, localizer.manifest.profile
    survey = read_survey(surveys, "test", columns=columns)
    survey = transform_to_model_frame(survey, frame, str(model))
    predictions = predict_survey(localizer, survey, str(model), track)
    groups = predictions.groupby("true_floor")
    by_floor = ((survey.floors[cast(int, index)], rows) for index, rows in groups)
    evaluation = Evaluation(
        **asdict(compute_metrics(predictions)),
        unscored=len(survey) - len(predictions) + survey.empty_scans,
        in_training=estimate_training_overlap(survey, profile.scans) if profile else None,
        simulated=survey.simulated,
        floors=tuple(
            FloorMetrics(
                **asdict(compute_metrics(rows)), building=floor.building, floor=floor.label
            )
            for floor, rows in by_floor
        ),
    )
    if report is not None:
        write_report(Path(report), Path(model), localizer.manifest, survey, predictions, evaluation)
    return evaluation
