"""Mixes and perturbs dense batches of RSSI in dBm, on their device."""

import torch
from torch import Tensor

from hstsdk.architectures.spec import Augmentation
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.training.data.rng import DeviceRng

_NOISE_FLOOR_DBM = -105.0
_GAIN_PIVOT_DBM = -70.0  # The RSSI that is invariant under a change of gain.
_SPURIOUS_RANGE_DBM = (-95.0, -40.0)
_SPURIOUS_RATE_PER_READING, _MAX_SPURIOUS_RATE = 0.1, 0.5


def apply_mixup(rssi: Tensor, other: Tensor, weight: Tensor) -> Tensor:
    """Interpolate from `rssi` to `other` by `weight`. A missing value counts as the noise floor."""
    mixed = rssi.clamp(min=_NOISE_FLOOR_DBM).lerp(other.clamp(min=_NOISE_FLOOR_DBM), weight)
    return torch.where(mixed > _NOISE_FLOOR_DBM, mixed, MISSING_RSSI_DBM)


def apply_crossover(rng: DeviceRng, rssi: Tensor, other: Tensor, weight: Tensor) -> Tensor:
    """Interpolate the shared readings. Take the rest from `other` with probability `weight`."""
    selected = torch.where(rng.sample_uniform(*rssi.shape) < weight, other, rssi)
    return torch.where(rssi.minimum(other) > MISSING_RSSI_DBM, rssi.lerp(other, weight), selected)


def augment_rssi(
    rssi: Tensor, config: Augmentation, rng: DeviceRng, severity: Tensor | float = 1.0
) -> Tensor:
    """Perturb `rssi`. Each scan's `severity`, from 0 to 1, scales all but offset and gain."""
    scan_count, transmitter_count = rssi.shape
    result = (rssi - _GAIN_PIVOT_DBM) * (1 + rng.sample_normal(scan_count, 1, std=config.gain_std))
    result += _GAIN_PIVOT_DBM + rng.sample_normal(scan_count, 1, std=config.offset_std_db)
    result += rng.sample_normal(*rssi.shape, std=config.noise_std_db).mul_(severity)
    min_dbm, max_dbm = config.sensitivity_dbm
    margin_db = rng.sample_uniform(scan_count, 1, bounds=(0, max_dbm - min_dbm)) * severity
    is_detected = (rssi > MISSING_RSSI_DBM) & (result > min_dbm + margin_db)
    is_detected &= rng.sample_uniform(*rssi.shape) >= config.dropout_probability * severity
    result = torch.where(is_detected, result.clamp_(max=-1), MISSING_RSSI_DBM)

    # A sparse scan gets fewer spurious readings, which would otherwise dominate it.
    rate = is_detected.sum(1, keepdim=True) * _SPURIOUS_RATE_PER_READING
    rate = rate.clamp(max=_MAX_SPURIOUS_RATE) * severity
    # One reading per scatter, because duplicate indices are nondeterministic on a GPU.
    for _ in range(config.spurious_reading_count):
        column = rng.sample_integers(scan_count, 1, high=transmitter_count)
        spurious_dbm = rng.sample_uniform(scan_count, 1, bounds=_SPURIOUS_RANGE_DBM)
        is_added = rng.sample_uniform(scan_count, 1) < rate
        result.scatter_(1, column, torch.where(is_added, spurious_dbm, result.gather(1, column)))
    return result
