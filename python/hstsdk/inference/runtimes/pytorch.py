"""Runs a model directory's float network in PyTorch."""

from dataclasses import replace
from pathlib import Path

import torch

from hstsdk.architectures.checkpoint import load_network
from hstsdk.artifacts.model_directory import read_model_directory
from hstsdk.core.graph_spec import FloatArray
from hstsdk.tracking.imm_filter import STATE_SIZE, TrackingFilter


class PyTorchRuntime:
    """A `Runtime` for the model in `directory`."""

    def __init__(self, directory: Path) -> None:
        manifest, weights = read_model_directory(directory)
        self.network = load_network(manifest, weights, directory)
        # The filter has no weights, so every model directory gets this release's.
        self.tracking_filter = TrackingFilter(manifest.frame.metres_per_unit)
        self.manifest = replace(manifest, tracker_state=STATE_SIZE)

    @torch.inference_mode()
    def __call__(self, rssi: FloatArray, unknown: FloatArray) -> list[float]:
        """See `Runtime.__call__`."""
        output, _ = self.network(torch.from_numpy(rssi), torch.from_numpy(unknown))
        return list(output[0].tolist())

    @torch.inference_mode()
    def track(self, rssi: FloatArray, unknown: FloatArray, *state: FloatArray) -> list[float]:
        """See `Runtime.track`."""
        _, evidence = self.network(torch.from_numpy(rssi), torch.from_numpy(unknown))
        return list(self.tracking_filter(evidence, *map(torch.from_numpy, state))[0].tolist())
