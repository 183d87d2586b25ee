"""hst-lite's features and layers. Zoned and unzoned networks are both built from these."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from hstsdk.architectures.hst_lite.config import FEATURES_PER_TRANSMITTER, HstLiteConfig
from hstsdk.core.rssi import MISSING_RSSI_DBM, normalize_rssi


def extract_features(config: HstLiteConfig, rssi: Tensor) -> Tensor:
    """Concatenate normalized `rssi`, its cube, and its value relative to the scan's maximum."""
    linear = normalized = normalize_rssi(rssi, config.rssi_range_db)
    squared = normalized * normalized
    if max_power := config.max_signal_power:
        # Otherwise the many weak readings of a long scan would outweigh the few strong ones.
        linear = normalized * (max_power / squared.sum(1, keepdim=True).clamp(min=max_power))
    mask = (rssi - MISSING_RSSI_DBM).clamp(0, 1)
    relative = ((rssi - rssi.amax(1, keepdim=True)) * (1 / config.relative_scale_db)).exp() * mask
    return torch.cat([linear, squared * normalized * config.cube_gain, relative], dim=1)


def select_cubed_features(features: Tensor) -> Tensor:
    """Return the cubed `features`. They suppress weak readings, which vary between devices."""
    transmitter_count = features.shape[1] // FEATURES_PER_TRANSMITTER
    return features[:, transmitter_count : 2 * transmitter_count]


def build_encoder(input_count: int, width: int, group_count: int = 1) -> nn.Sequential:
    """Return an encoder of `width`. A `group_count` above 1 stacks encoders on output axis 1."""
    norm = nn.LayerNorm(width) if group_count == 1 else _GroupedLayerNorm(group_count, width)
    return nn.Sequential(nn.Linear(input_count, group_count * width), norm, nn.SiLU())


class _GroupedLayerNorm(nn.Module):
    def __init__(self, group_count: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(group_count, width))
        self.bias = nn.Parameter(torch.zeros(group_count, width))

    def forward(self, inputs: Tensor) -> Tensor:
        groups = inputs.reshape(-1, *self.weight.shape)
        return layer_norm(groups, self.weight.shape[1:]) * self.weight + self.bias


class StrongSignalEncoder(nn.Module):
    """Encodes the cubed features."""

    def __init__(self, transmitter_count: int, width: int) -> None:
        super().__init__()
        self.layer = build_encoder(transmitter_count, width)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the embedding, and `features` for the next block."""
        return self.layer(select_cubed_features(features)), features


class FloorHead(nn.Module):
    """Classifies the floor."""

    def __init__(self, width: int, floor_count: int) -> None:
        super().__init__()
        self.scores = nn.Linear(width, floor_count)

    def forward(self, encoded: tuple[Tensor, Tensor]) -> Tensor:
        """Return the logits for `encoded`, the output of a `StrongSignalEncoder`."""
        return cast(Tensor, self.scores(encoded[0]))


class WideEncoder(nn.Module):
    """Encodes all the features."""

    def __init__(self, transmitter_count: int, width: int) -> None:
        super().__init__()
        self.layer = build_encoder(FEATURES_PER_TRANSMITTER * transmitter_count, width)

    def forward(self, encoded: tuple[Tensor, Tensor]) -> Tensor:
        """Append this embedding to that of `encoded`, the output of a `StrongSignalEncoder`."""
        strong_embedding, features = encoded
        return torch.cat([strong_embedding, self.layer(features)], dim=1)
