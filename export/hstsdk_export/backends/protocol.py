"""The interface of a backend module."""

from pathlib import Path
from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor, nn

from hstsdk.tracking.imm_filter import STATE_SIZE


class TracedModules(NamedTuple):
    """The two modules to export, each with example inputs for tracing."""

    network: nn.Module
    network_inputs: tuple[Tensor, Tensor]
    tracking_filter: nn.Module
    filter_inputs: tuple[Tensor, Tensor, Tensor]

    @classmethod
    def from_scan(cls, network: nn.Module, tracking_filter: nn.Module, rssi: Tensor) -> Self:
        """Derive all example inputs from `rssi`, one scan in dBm of shape [1, transmitters]."""
        inputs = rssi, torch.zeros(1, 1)
        filter_inputs = network(*inputs)[1], torch.zeros(1, STATE_SIZE), torch.zeros(1, 1)
        return cls(network, inputs, tracking_filter, filter_inputs)


class Backend(Protocol):
    """A module that converts to one target's format."""

    def convert_model(
        self, modules: TracedModules, manifest_json: str
    ) -> bytes | dict[Path, bytes]:
        """Return the file, or a package's files, with `manifest_json` embedded."""
