"""Opens a model with the runtime for its format, and imports no other runtime."""

import logging
import sys
from pathlib import Path

from hstsdk.artifacts.coreml_package import read_package_manifest
from hstsdk.artifacts.detection import detect_model_format
from hstsdk.artifacts.embedded_manifest import read_embedded_manifest
from hstsdk.artifacts.manifest import Manifest
from hstsdk.errors import ModelError, translate_os_errors
from hstsdk.inference.runtimes.coreml_install import require_coremltools
from hstsdk.inference.runtimes.protocol import Runtime
from hstsdk.utils.output_suppression import suppress_library_output

_logger = logging.getLogger(__name__)


def open_model(path: Path) -> tuple[Manifest, Runtime]:
    """Verify and load the model directory or export at `path`."""
    _logger.info("Loading model %r", str(path))
    model_format = detect_model_format(path)
    with translate_os_errors(ModelError, path):
        if model_format == "package":
            return open_package(path)
        if model_format == "file":
            return open_export(path.read_bytes(), path)
        from hstsdk.inference.runtimes.pytorch import PyTorchRuntime

        runtime = PyTorchRuntime(path)
        return runtime.manifest, runtime


def open_export(content: bytes, source: Path) -> tuple[Manifest, Runtime]:
    """Verify and load the `content` of a .pte or an .onnx. Errors name `source`."""
    manifest = read_embedded_manifest(content, source)
    if content[4:6] == b"ET":  # The file identifier, so that a renamed export still opens.
        from hstsdk.inference.runtimes.executorch import ExecuTorchRuntime

        return manifest, ExecuTorchRuntime(content)
    from hstsdk.inference.runtimes.onnx import OnnxRuntime

    return manifest, OnnxRuntime(content)


def open_package(package: Path) -> tuple[Manifest, Runtime]:
    """Verify `package`, and load it in Core ML on macOS or in the interpreter elsewhere."""
    manifest = read_package_manifest(package)
    require_coremltools(package)
    with suppress_library_output():
        if sys.platform == "darwin":
            from hstsdk.inference.runtimes.coreml import load_package
        else:
            from hstsdk.inference.runtimes.coreml_interpreter import load_package
        return manifest, load_package(package.resolve())
