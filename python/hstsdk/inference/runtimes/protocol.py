"""The interface of a runtime."""

from collections.abc import Sequence
from typing import Protocol

from hstsdk.core.graph_spec import FloatArray


class Runtime(Protocol):
    """Runs a model's graphs on one scan, with the inputs of `graph_spec`. Thread-safe."""

    def __call__(self, rssi: FloatArray, unknown: FloatArray) -> Sequence[float]:
        """Return the columns of a `GraphOutput`."""

    def track(self, rssi: FloatArray, unknown: FloatArray, *state: FloatArray) -> Sequence[float]:
        """Return the next state. `state` is the previous one and the time delta in seconds."""
