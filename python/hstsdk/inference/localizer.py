"""Estimates a building, a floor and a position from one scan."""

from os import PathLike
from pathlib import Path
from typing import Self

from hstsdk.artifacts.manifest import Manifest
from hstsdk.core.estimate import Estimate, Position, Status
from hstsdk.core.graph_spec import GraphOutput
from hstsdk.inference.runtimes.loader import open_model
from hstsdk.inference.runtimes.protocol import Runtime
from hstsdk.inference.scan_codec import Scan, ScanCodec
from hstsdk.inference.tracker import Tracker


class Localizer:
    """A loaded model. Threads may share one instance."""

    def __init__(self, manifest: Manifest, runtime: Runtime, detect_outside: bool = True) -> None:
        self.manifest = manifest
        self._runtime = runtime
        self._detect_outside = detect_outside
        self._codec = ScanCodec(manifest)

    @classmethod
    def load(cls, path: str | PathLike[str], detect_outside: bool = True) -> Self:
        """Load a model, or raise `ModelError` if it is missing, corrupt or too new.

        Args:
            path: A model directory, a .pte, an .mlpackage or an .onnx.
            detect_outside: If False, every scan with a known transmitter gets a position.
        """
        return cls(*open_model(Path(path)), detect_outside)

    def estimate(self, scan: Scan) -> Estimate:
        """Estimate where a scan was taken, or raise `ScanError` if it is malformed.

        Args:
            scan: RSSI in dBm by transmitter id, as a mapping or as pairs.
        """
        return Estimate.from_prediction(
            *self.estimate_without_rejection(scan), self._detect_outside
        )

    def estimate_without_rejection(self, scan: Scan) -> tuple[Status, Position | None]:
        """Return the status of `scan`, and its position even if it is outside. For evaluation."""
        inputs = self._codec.encode_scan(scan)
        if isinstance(inputs, Status):
            return inputs, None
        return self._codec.decode_output(GraphOutput(*self._runtime(*inputs)))

    def tracker(self) -> Tracker:
        """Create a tracker, which filters the position and floor along one device's trajectory."""
        return Tracker(self._codec, self._runtime, self._detect_outside)
