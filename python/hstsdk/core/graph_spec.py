"""The tensor names and column layout of every model's graphs. Shipped apps depend on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float32]

INPUT_NAMES = ("rssi", "unknown")
"""[1, transmitters] in dBm, and [1, 1] with the count of unknown transmitters."""
OUTPUT_NAME = "answer"
EVIDENCE_NAME = "evidence"
"""A second output, for the tracker: the first output, followed by any top-k candidates."""

TRACK_NAME = "track"
"""The method of a .pte, and the metadata key of an .onnx, that holds the tracker's graph."""
TRACK_INPUT_NAMES = ("last_state", "gap")
"""After the evidence: the previous output or zeros, and the time delta in seconds."""
TRACK_OUTPUT_NAME = "next_state"


class GraphOutput(NamedTuple):
    """The columns of the [1, 6] output. `x` and `y` are offsets from the frame's origin."""

    floor_index: float
    x: float
    y: float
    accuracy: float
    floor_confidence: float
    ood_score: float

    @classmethod
    def from_state(cls, state: Sequence[float]) -> Self:
        """Return the leading columns of a tracker's `state`."""
        return cls(*state[: len(cls._fields)])
