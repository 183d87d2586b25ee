"""On-device indoor localization from Wi-Fi and BLE signal strengths."""

from importlib import import_module
from typing import TYPE_CHECKING

from hstsdk.core.estimate import Estimate, Position, Status
from hstsdk.errors import HstError, ModelError, ScanError, SurveyError

if TYPE_CHECKING:
    from hstsdk.evaluation.evaluator import evaluate
    from hstsdk.inference.localizer import Localizer
    from hstsdk.inference.tracker import Tracker
    from hstsdk.inspection.inspector import inspect
    from hstsdk.survey.dataset import Survey
    from hstsdk.survey.loading import read_survey
    from hstsdk.training.pipeline import train
    from hstsdk_export import export

__all__ = [
    "Estimate",
    "HstError",
    "Localizer",
    "ModelError",
    "Position",
    "ScanError",
    "Status",
    "Survey",
    "SurveyError",
    "Tracker",
    "evaluate",
    "export",
    "inspect",
    "read_survey",
    "train",
]

# Imported on first use, so that a program that only estimates never loads torch or pandas.
_LAZY_IMPORTS = {
    "Localizer": "hstsdk.inference.localizer",
    "Survey": "hstsdk.survey.dataset",
    "Tracker": "hstsdk.inference.tracker",
    "evaluate": "hstsdk.evaluation.evaluator",
    "export": "hstsdk_export",
    "inspect": "hstsdk.inspection.inspector",
    "read_survey": "hstsdk.survey.loading",
    "train": "hstsdk.training.pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_IMPORTS:
        raise AttributeError(f"module 'hstsdk' has no attribute {name!r}")
    return getattr(import_module(_LAZY_IMPORTS[name]), name)
