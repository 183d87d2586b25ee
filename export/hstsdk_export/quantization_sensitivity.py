"""Ranks linear layers by their int8 quantization error, and excludes the worst."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, linear

from hstsdk.architectures.network import LocalizationNetwork

_REMOVED_ERROR_FRACTIONS = (0.8, 0.97, 1.0)


def propose_float_layers(network: LocalizationNetwork, scans: Tensor) -> Iterator[tuple[str, ...]]:
    """Yield growing sets of layers to keep in float32, from none to all that affect `scans`."""
    yield ()
    errors = _measure_layer_sensitivity(network, scans)
    ranking = tuple(sorted(errors, key=errors.__getitem__, reverse=True))
    total = torch.tensor([errors[name] for name in ranking], dtype=torch.float64).cumsum(0)
    counts = {
        int((total < fraction * total[-1:]).sum()) + 1 for fraction in _REMOVED_ERROR_FRACTIONS
    }
    for count in sorted(counts):
        yield ranking[:count]


def exclude_from_quantization(network: nn.Module, layer_names: Sequence[str]) -> nn.Module:
    """Return a copy of `network` in which no backend quantizes the layers in `layer_names`."""
    network = deepcopy(network)
    for name in layer_names:
        network.set_submodule(name, _FloatLinear(network.get_submodule(name)))
    return network


class _FloatLinear(nn.Module):
    """A linear layer expressed as a convolution, which no backend quantizes."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        assert isinstance(layer, nn.Linear)
        self.weight = nn.Parameter(layer.weight[:, :, None], requires_grad=False)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = conv1d(inputs.reshape(-1, inputs.shape[-1], 1), self.weight, self.bias)
        return outputs.reshape(*inputs.shape[:-1], -1)


def _measure_layer_sensitivity(network: LocalizationNetwork, scans: Tensor) -> dict[str, float]:
    """Return the output error from quantizing each layer alone. Unused layers are omitted."""
    expected = network.predict_fix(scans)
    errors = {}
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            with layer.register_forward_hook(_simulate_int8):
                actual = network.predict_fix(scans)
            shift = ((actual.xy - expected.xy) / expected.spread).square().sum(1, keepdim=True)
            confidence_error = (actual.floor_confidence - expected.floor_confidence).square()
            errors[name] = float((shift + confidence_error).clamp(max=1).mean())
    return {name: error for name, error in errors.items() if error > 0}


def _simulate_int8(layer: nn.Linear, arguments: tuple[Tensor, ...], _: Tensor) -> Tensor:
    """Apply dynamic quantization, with one scale per weight row and one per input row."""
    (inputs,) = arguments
    low, high = inputs.aminmax(dim=-1, keepdim=True)
    inputs = _round_to_scale(inputs, (high.clamp(min=0) - low.clamp(max=0)) / 255)
    weight = _round_to_scale(layer.weight, layer.weight.abs().amax(1, keepdim=True) / 127)
    return linear(inputs, weight, layer.bias)


def _round_to_scale(values: Tensor, scale: Tensor) -> Tensor:
    return torch.where(scale > 0, (values / scale).round() * scale, values)
