"""Holds the state of the tracking filter, whose arithmetic is in the model's graph."""

import math
import threading
from collections.abc import Sequence
from numbers import Real

import numpy as np

from hstsdk.core.estimate import Estimate, Position, Status
from hstsdk.core.graph_spec import GraphOutput
from hstsdk.errors import ModelError, ScanError
from hstsdk.inference.runtimes.protocol import Runtime
from hstsdk.inference.scan_codec import Scan, ScanCodec

_MAX_INPUT_SECONDS = 1e9  # Keeps the time delta finite in float32.


class Tracker:
    """Tracks one device. Create it with `Localizer.tracker`."""

    def __init__(self, codec: ScanCodec, runtime: Runtime, detect_outside: bool) -> None:
        if not codec.manifest.tracker_state:
            raise ModelError("this model has no tracker; export it again from its model directory")
        self._codec, self._runtime, self._detect_outside = codec, runtime, detect_outside
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Discard the filter state."""
        with self._lock:
            self._state: Sequence[float] = [0.0] * self._codec.manifest.tracker_state
            self._seconds = 0.0

    def update(self, scan: Scan, seconds: float) -> Estimate:
        """Add a scan and return the filtered estimate. A rejected scan leaves the state unchanged.

        Args:
            scan: RSSI in dBm by transmitter id, as a mapping or as pairs.
            seconds: The time of the scan in seconds, on any clock.
        """
        prediction = self.update_without_rejection(scan, seconds)
        return Estimate.from_prediction(*prediction, self._detect_outside)

    def update_without_rejection(
        self, scan: Scan, seconds: float
    ) -> tuple[Status, Position | None]:
        """Like `update`, but return the position even if `scan` is outside. For evaluation."""
        if not isinstance(seconds, Real) or not math.isfinite(seconds):
            raise ScanError(f"a scan's time must be a number of seconds, not {seconds!r}")
        inputs = self._codec.encode_scan(scan)
        if isinstance(inputs, Status):
            return inputs, None
        with self._lock:
            time_delta_s = min(abs(float(seconds) - self._seconds), _MAX_INPUT_SECONDS)
            arrays = (np.array([row], np.float32) for row in (self._state, [time_delta_s]))
            state = self._runtime.track(*inputs, *arrays)
            status, position = self._codec.decode_output(GraphOutput.from_state(state))
            if status is Status.OK or not self._detect_outside:
                self._state, self._seconds = state, float(seconds)
        return status, position
