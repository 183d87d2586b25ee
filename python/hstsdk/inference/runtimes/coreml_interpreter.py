"""Runs an .mlpackage without Core ML, by interpreting its operations in NumPy.

It uses coremltools' constant folding, so it checks the graph and weights but not Apple's compiler.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import coremltools
import numpy as np
import torch
from coremltools.converters.mil.frontend.milproto.load import load as load_program
from coremltools.converters.mil.mil import Operation, Var
from coremltools.converters.mil.mil.types import nptype_from_builtin
from scipy.special import expit

from hstsdk.artifacts.coreml_package import GRAPH_PATH, WEIGHTS_PATH
from hstsdk.core.graph_spec import FloatArray
from hstsdk.inference.runtimes.coreml_adapter import CoreMLRuntime
from hstsdk.inference.runtimes.protocol import Runtime


def load_package(package: Path) -> Runtime:
    """Read the graph and weights of `package`."""
    spec = coremltools.utils.load_spec(str(package / GRAPH_PATH))
    program = load_program(spec, spec.specificationVersion, str(package / WEIGHTS_PATH.parent))
    graph = program.functions["main"]
    for operation in graph.operations:
        if operation.op_type.startswith("constexpr_"):
            _assign_value(operation.outputs[0], operation.materialized_val_inference())
    outputs = {output.name: output for output in graph.outputs}
    steps = {name: _plan_steps(output, graph.operations) for name, output in outputs.items()}

    def predict(inputs: dict[str, FloatArray], output_name: str) -> FloatArray:
        for name, value in inputs.items():
            _assign_value(graph.inputs[name], value)
        for operation, compute in steps[output_name]:
            result = compute(operation)
            results = result if isinstance(result, tuple | list) else [result]
            for output, value in zip(operation.outputs, results, strict=True):
                _assign_value(output, value)
        return np.asarray(outputs[output_name].val)

    return CoreMLRuntime(predict)


def _plan_steps(
    output: Var, operations: Sequence[Operation]
) -> list[tuple[Operation, Callable[[Operation], Any]]]:
    required, steps = {output.op}, []
    for operation in reversed(list(operations)):
        if operation in required and not operation.op_type.startswith("const"):
            required.update(source.op for source in operation.get_flattened_inputs())
            steps.append((operation, _get_kernel(operation)))
    return steps[::-1]


def _assign_value(variable: Var, value: Any) -> None:
    """Store `value` in the declared type and shape of `variable`, as Core ML would."""
    array = np.asarray(value, nptype_from_builtin(variable.dtype)).reshape(variable.shape)
    variable._sym_val = SimpleNamespace(val=array)


def _get_kernel(operation: Operation) -> Callable[[Operation], Any]:
    return _CUSTOM_KERNELS.get(operation.op_type, type(operation).value_inference)


def _make_reduction(function: Callable[..., Any]) -> Callable[[Operation], Any]:
    return lambda op: function(op.x.val, axis=None if op.axes is None else tuple(op.axes.val))


def _compute_conv1d(op: Operation) -> Any:
    padding = op.pad.val.tolist() if op.pad_type.val == "custom" else [0, 0]
    return torch.nn.functional.conv1d(
        torch.nn.functional.pad(torch.tensor(op.x.val), padding),
        torch.tensor(op.weight.val),
        None if op.bias is None else torch.tensor(op.bias.val),
        stride=op.strides.val.tolist(),
        padding="same" if op.pad_type.val == "same" else "valid",
        dilation=op.dilations.val.tolist(),
        groups=int(op.groups.val),
    ).numpy()


# Operations that coremltools cannot fold, or folds with calls that NumPy has removed.
_CUSTOM_KERNELS: dict[str, Callable[[Operation], Any]] = {
    "conv": _compute_conv1d,
    "reduce_max": _make_reduction(np.max),
    "reduce_mean": _make_reduction(np.mean),
    "reduce_min": _make_reduction(np.min),
    "reduce_sum": _make_reduction(np.sum),
    "silu": lambda op: op.x.val * expit(op.x.val),
}
