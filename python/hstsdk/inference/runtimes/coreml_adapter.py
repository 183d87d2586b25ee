"""Adapts Core ML's form of a model: one graph, whose tracking inputs are optional."""

import threading
from collections.abc import Callable

from hstsdk.core import graph_spec
from hstsdk.core.graph_spec import FloatArray

_INPUT_NAMES = (*graph_spec.INPUT_NAMES, *graph_spec.TRACK_INPUT_NAMES)


class CoreMLRuntime:
    """A `Runtime` that serializes calls to `predict(inputs by name, output name)`."""

    def __init__(self, predict: Callable[[dict[str, FloatArray], str], FloatArray]) -> None:
        self._predict = predict
        self._lock = threading.Lock()

    def __call__(self, rssi: FloatArray, unknown: FloatArray) -> list[float]:
        """See `Runtime.__call__`."""
        return self._run_graph(graph_spec.OUTPUT_NAME, rssi, unknown)

    def track(self, rssi: FloatArray, unknown: FloatArray, *state: FloatArray) -> list[float]:
        """See `Runtime.track`."""
        return self._run_graph(graph_spec.TRACK_OUTPUT_NAME, rssi, unknown, *state)

    def _run_graph(self, output_name: str, *arrays: FloatArray) -> list[float]:
        inputs = dict(zip(_INPUT_NAMES, arrays, strict=False))
        with self._lock:
            return list(self._predict(inputs, output_name)[0].tolist())
