"""Synthesizes plausible scans from a network alone, since a model directory stores no scans.

A transmitter is located at the network's estimate for a scan of that transmitter alone. Scans at
the reference points then follow from log-distance path loss.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from hstsdk.architectures.network import LocalizationNetwork
from hstsdk.core.graph_spec import FloatArray
from hstsdk.core.rssi import MISSING_RSSI_DBM

_STRONG_DBM, _SENSITIVITY_DBM = -45.0, -95.0
_DB_PER_DECADE, _DB_PER_FLOOR, _NOISE_DB = 30.0, 15.0, 4.0
_MAX_DETECTED_COUNT = 30
_BATCH_SIZE = 512


def synthesize_scans(network: LocalizationNetwork, count: int) -> FloatArray:
    """Return `count` deterministic scans for `network`, as [count, transmitters] in dBm."""
    site, rng, spacing = network.site, np.random.default_rng(0), float(network.site.spacing)
    transmitter_xy, transmitter_floor = _locate_transmitters(network)
    points = rng.integers(site.places, size=count)
    xy = site.place_xy.numpy()[points] + rng.normal(0, spacing / 2, (count, 2))

    level = site.floor_level.numpy()
    level_delta = np.abs(level[site.place_floor.numpy()[points], None] - level[transmitter_floor])
    distance = np.linalg.norm(xy[:, None] - transmitter_xy, axis=-1) / spacing
    loss_db = _DB_PER_DECADE * np.log10(1 + distance) + _DB_PER_FLOOR * level_delta
    loss_db -= loss_db.min(axis=1, keepdims=True)
    rssi = _STRONG_DBM - loss_db + rng.normal(0, _NOISE_DB, loss_db.shape)
    weakest = np.sort(rssi, axis=1)[:, -min(_MAX_DETECTED_COUNT, site.transmitters), None]
    is_detected = rssi >= np.maximum(weakest, _SENSITIVITY_DBM)
    return np.asarray(np.where(is_detected, rssi, MISSING_RSSI_DBM), np.float32)


def _locate_transmitters(network: LocalizationNetwork) -> tuple[FloatArray, NDArray[np.int64]]:
    columns = torch.arange(network.site.transmitters)
    fixes = [
        network.predict_fix(torch.where(batch[:, None] == columns, _STRONG_DBM, MISSING_RSSI_DBM))
        for batch in columns.split(_BATCH_SIZE)
    ]
    floor_indices = torch.cat([fix.floor for fix in fixes]).flatten().long()
    return torch.cat([fix.xy for fix in fixes]).numpy(), floor_indices.numpy()
