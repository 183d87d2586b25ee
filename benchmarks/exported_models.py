"""Trains with default settings and exports the int8 .pte, once per name and seed."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import hstsdk
from benchmarks.datasets import load_site
from hstsdk.evaluation.predictions import EvaluationMetrics, compute_metrics, predict_survey

CacheDirectory = Annotated[
    Path | None, typer.Option("--keep", help="A directory in which to store and reuse the models.")
]


@dataclass(frozen=True)
class ExportedModel:
    path: Path

    def predict_survey(self, test: hstsdk.Survey, track: bool = False) -> pd.DataFrame:
        return predict_survey(hstsdk.Localizer.load(self.path), test, self.path.name, track)

    def evaluate_survey(self, test: hstsdk.Survey) -> EvaluationMetrics:
        return compute_metrics(self.predict_survey(test))


@dataclass(frozen=True)
class ModelCache:
    directory: Path

    def get_site_model(self, site: str, seed: int = 0) -> ExportedModel:
        return self.get_model(site, load_site(site)[0], seed)

    def get_model(self, name: str, survey: hstsdk.Survey, seed: int = 0) -> ExportedModel:
        """Return the cached export for `name` and `seed`, or train it on `survey`."""
        model_directory = self.directory / f"{name}-{seed}"
        if not (path := model_directory.with_suffix(".pte")).exists():
            print(f"Training {model_directory.name}", file=sys.stderr)
            hstsdk.train(survey, model_directory, seed=seed, device="cpu")
            hstsdk.export(model_directory, "android", self.directory)
        return ExportedModel(path)


@contextmanager
def open_model_cache(directory: Path | None) -> Iterator[ModelCache]:
    """Yield a cache in `directory`, or in a temporary directory if it is None."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        yield ModelCache(directory or Path(temporary_directory))
