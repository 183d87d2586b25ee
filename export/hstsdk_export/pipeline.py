"""Converts a model, checks the result in its runtime, and only then writes it to its path."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import cast

import torch

from hstsdk.artifacts import embedded_manifest
from hstsdk.artifacts.coreml_package import GRAPH_PATH, PACKAGE_SUFFIX, embed_package_checksum
from hstsdk.artifacts.manifest import Manifest
from hstsdk.errors import HstError, ModelError, translate_os_errors
from hstsdk.inference.runtimes.coreml_install import require_coremltools
from hstsdk.inference.runtimes.loader import open_export, open_package
from hstsdk.inference.runtimes.protocol import Runtime
from hstsdk.inference.runtimes.pytorch import PyTorchRuntime
from hstsdk.utils.atomic_io import stage_directory, stage_file
from hstsdk.utils.output_suppression import suppress_library_output
from hstsdk_export.backends.protocol import Backend, TracedModules
from hstsdk_export.parity_check import ParityReport, check_parity
from hstsdk_export.quantization_sensitivity import exclude_from_quantization, propose_float_layers
from hstsdk_export.synthetic_scans import synthesize_scans

_logger = logging.getLogger("hstsdk.export")
_BACKENDS = {
    "android": ("executorch", ".pte"),
    "ios": ("coreml", PACKAGE_SUFFIX),
    "onnx": ("onnx", ".onnx"),
}
_PARITY_SCAN_COUNT = 500


@dataclass(frozen=True)
class ExportResult:
    """A written export. `size` is in bytes."""

    path: Path
    size: int
    parity: ParityReport
    manifest: Manifest
    target: str
    float_layers: tuple[str, ...]
    """Linear layers that stay in float32, because the parity check failed with them in int8."""


def export(
    model: str | PathLike[str] = "model",
    target: str = "android",
    output: str | PathLike[str] = "out",
) -> ExportResult:
    """Quantize a model into one file, or raise `HstError` and write nothing.

    Args:
        model: A model directory. The export is named after it.
        target: "android" for a .pte, "ios" for an .mlpackage, or "onnx".
        output: The directory to write to.
    """
    if target not in _BACKENDS:
        raise HstError(f"target {target}: unknown; choose from {', '.join(_BACKENDS)}")
    backend_name, suffix = _BACKENDS[target]
    reference = PyTorchRuntime(Path(model))
    network, manifest = reference.network, reference.manifest
    path = Path(output, Path(model).resolve().name + suffix)
    _check_replaceable(path)
    if target == "ios":
        require_coremltools(path)

    scans = synthesize_scans(network, _PARITY_SCAN_COUNT)
    modules = TracedModules.from_scan(network, reference.tracking_filter, torch.tensor(scans[:1]))
    manifest_json = embedded_manifest.serialize_for_embedding(manifest)
    for float_layers in propose_float_layers(network, torch.from_numpy(scans)):
        _logger.info("Converting for %s; layers kept in float: %s", target, list(float_layers))
        modules = modules._replace(network=exclude_from_quantization(network, float_layers))
        with translate_os_errors(ModelError, path), suppress(_ParityError):
            with suppress_library_output():
                backend = cast(Backend, import_module(f"hstsdk_export.backends.{backend_name}"))
                content = backend.convert_model(modules, manifest_json)
            path.parent.mkdir(parents=True, exist_ok=True)
            with _stage_export(path, content) as (stored_manifest, runtime):
                parity = check_parity(runtime, reference, scans, manifest)
                _logger.info("Parity with the float model: %s", parity)
                if not parity.is_acceptable:
                    raise _ParityError
            size = len(content) if isinstance(content, bytes) else sum(map(len, content.values()))
            return ExportResult(path, size, parity, stored_manifest, target, float_layers)
    raise ModelError(f"{path}: not written, because it disagrees with the float model: {parity}")


class _ParityError(Exception):
    """Discards a staged export."""


def _check_replaceable(path: Path) -> None:
    graph = path / GRAPH_PATH if path.suffix == PACKAGE_SUFFIX else path
    with translate_os_errors(ModelError, path):
        is_export = graph.is_file() and embedded_manifest.contains_manifest(graph.read_bytes())
        if path.exists() and not is_export:
            raise ModelError(f"{path}: not an hstsdk model, so it was not replaced")


@contextmanager
def _stage_export(
    path: Path, content: bytes | dict[Path, bytes]
) -> Iterator[tuple[Manifest, Runtime]]:
    """Yield the model as read back from disk. It replaces `path` unless the block raises."""
    if isinstance(content, bytes):
        with stage_file(path, embedded_manifest.embed_checksum(content)) as file:
            yield open_export(file.read_bytes(), path)
    else:
        with stage_directory(path, embed_package_checksum(content)) as package:
            yield open_package(package)
