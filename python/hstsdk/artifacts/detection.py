"""Detects a model's format, and reads its manifest without loading a runtime."""

from pathlib import Path
from typing import Literal

from hstsdk.artifacts.coreml_package import is_coreml_package, read_package_manifest
from hstsdk.artifacts.embedded_manifest import read_embedded_manifest
from hstsdk.artifacts.manifest import Manifest
from hstsdk.artifacts.model_directory import is_model_directory, read_model_directory
from hstsdk.errors import ModelError, translate_os_errors

_FILE_SUFFIXES = (".pte", ".onnx")


def is_model(path: Path) -> bool:
    """Return whether `path` denotes a model, intact or not."""
    with translate_os_errors(ModelError, path):
        has_model_suffix = path.suffix.lower() in _FILE_SUFFIXES
        return has_model_suffix or is_coreml_package(path) or is_model_directory(path)


def detect_model_format(path: Path) -> Literal["package", "directory", "file"]:
    """Return how the model at `path` is stored, or raise `ModelError`."""
    with translate_os_errors(ModelError, path):
        if not path.exists():
            raise ModelError(f"{path}: no such model; hstsdk train and hstsdk export create one")
        if path.is_dir():
            return "package" if is_coreml_package(path) else "directory"
    if path.suffix.lower() not in _FILE_SUFFIXES:
        raise ModelError(
            f"{path}: not a model; expected a model directory, a .pte, an .mlpackage or an .onnx"
        )
    return "file"


def read_manifest(path: Path) -> Manifest:
    """Verify the checksum of the model at `path` and return its manifest."""
    match detect_model_format(path):
        case "package":
            return read_package_manifest(path)
        case "directory":
            return read_model_directory(path)[0]
    with translate_os_errors(ModelError, path):
        return read_embedded_manifest(path.read_bytes(), path)
