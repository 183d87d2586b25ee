"""Runs an .mlpackage in Core ML, which only macOS has."""

from pathlib import Path

import coremltools
import numpy as np

from hstsdk.errors import ModelError
from hstsdk.inference.runtimes.coreml_adapter import CoreMLRuntime
from hstsdk.inference.runtimes.protocol import Runtime


def load_package(package: Path) -> Runtime:
    """Compile `package` for the CPU, or raise `ModelError`."""
    try:
        # The other compute units may compute in float16, which moves positions by metres.
        model = coremltools.models.MLModel(
            str(package), compute_units=coremltools.ComputeUnit.CPU_ONLY
        )
        # A model that failed to compile raises only at its first prediction.
        inputs = model.get_spec().description.input
        shapes = {spec.name: tuple(spec.type.multiArrayType.shape) for spec in inputs}
        model.predict({name: np.zeros(shape, np.float32) for name, shape in shapes.items()})
    except Exception as cause:  # coremltools raises nothing narrower.
        raise ModelError(f"{package}: Core ML cannot run it ({cause})") from cause
    return CoreMLRuntime(lambda inputs, output: model.predict(inputs)[output])
