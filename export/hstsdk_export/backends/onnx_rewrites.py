"""Graph rewrites that reduce the node count, since dispatch dominates the time for one scan."""

from typing import Any

import torch
from onnxscript import opset18
from onnxscript.rewriter.pattern import RewriteRule


def _emit_gather(table: Any, dim: int, index: Any) -> Any:
    return opset18.Gather(table, index, axis=dim)


def _get_scalar(value: Any) -> float | None:
    constant = value.const_value
    return None if constant is None or constant.shape else float(constant.numpy())


def _is_row(value: Any) -> bool:
    return value.shape is not None and len(value.shape) == 2 and value.shape[0] == 1


TRANSLATIONS: dict[Any, Any] = {torch.ops.aten.index_select.default: _emit_gather}
REWRITE_RULES = [
    RewriteRule(
        lambda op, x, a, b: op.Clip(x * a + b, 0.0, 1.0),
        lambda op, x, a, b: op.HardSigmoid(x, alpha=_get_scalar(a), beta=_get_scalar(b)),
        lambda _, x, a, b: None not in (_get_scalar(a), _get_scalar(b)),
    ),
    RewriteRule(
        lambda op, x, b: op.Clip(x - b, 0.0, 1.0),
        lambda op, x, b: op.HardSigmoid(x, alpha=1.0, beta=-(_get_scalar(b) or 0.0)),
        lambda _, x, b: _get_scalar(b) is not None,
    ),
    RewriteRule(
        lambda op, x: 1.0 - op.Clip(x, 0.0, 1.0),
        lambda op, x: op.HardSigmoid(x, alpha=-1.0, beta=1.0),
    ),
    RewriteRule(
        lambda op, row, columns, flat: op.Gather(row, op.Reshape(columns, flat), axis=1),
        lambda op, row, columns, flat: op.GatherElements(row, columns, axis=1),
        lambda _, row, columns, flat: (
            _is_row(row) and _is_row(columns) and flat.shape is not None and flat.shape[0] == 1
        ),
    ),
]
