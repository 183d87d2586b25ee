"""Synthesizes interpolated, single-modality and out-of-distribution (OOD) training scans."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hstsdk.architectures.spec import Augmentation, Stage, Synthesis
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.augmentation import apply_crossover, apply_mixup, augment_rssi
from hstsdk.training.data.radio_map import smooth_radio_map
from hstsdk.training.data.rng import DeviceRng, PooledRng
from hstsdk.training.data.sampler import BatchSampler, LabeledBatch, MixFunction
from hstsdk.training.data.spatial_resolution import estimate_spatial_resolution

_MIXUP_RADIUS, _RADIO_MAP_RADIUS, _LABEL_NOISE_STD = 2.0, 1.0, 0.1  # In spatial resolutions.
_MAX_NEIGHBOR_COUNT = 128
_RADIO_MAP_NOISE_STD_DB = 3.0
_RSSI_RANGE_QUANTILES = (0.02, 0.99)
_MIN_PEAK_PROBABILITY, _MIN_PERIPHERAL_WEIGHT = 0.1, 0.1
_SUFFICIENT_BEACON_COUNT = 4


def create_sampler(
    stages: Sequence[Stage], points: ReferencePoints, rng: DeviceRng
) -> BatchSampler:
    """Return a sampler for `points`, with the tables for synthesis if any of `stages` uses it."""
    uses_synthesis = any(isinstance(stage.schedule.augmentation, Synthesis) for stage in stages)
    return (SyntheticBatchSampler if uses_synthesis else BatchSampler)(points, rng)


class SyntheticBatchSampler(BatchSampler):
    """A sampler that also supports `Synthesis`."""

    def __init__(self, points: ReferencePoints, rng: DeviceRng) -> None:
        dataset, to_device = points.dataset, rng.copy_to_device
        super().__init__(points, PooledRng(rng, dataset.rssi.shape[1]))
        self._ood_floor, self._point_xy = len(dataset.floors), to_device(points.xy, torch.float32)
        self._resolution = estimate_spatial_resolution(points)
        distances, indices = points.find_nearest_neighbors(_MAX_NEIGHBOR_COUNT + 1)
        self._nearest_points = to_device(indices[:, 1:])
        self._mixup_neighbor_counts, self._radio_map_neighbor_counts = (
            to_device((distances[:, 1:] <= radius * self._resolution).sum(axis=1).clip(1))
            for radius in (_MIXUP_RADIUS, _RADIO_MAP_RADIUS)
        )
        probability, mean_rssi = radio_map = smooth_radio_map(points)
        self._probability, self._mean_rssi = (to_device(a, torch.float32) for a in radio_map)
        self._rssi_range_dbm = np.quantile(dataset.rssi.data, _RSSI_RANGE_QUANTILES).tolist()
        peak_dbm = np.where(probability > _MIN_PEAK_PROBABILITY, mean_rssi, MISSING_RSSI_DBM).max(0)
        weight = np.interp(peak_dbm, self._rssi_range_dbm, (1, 0)).clip(_MIN_PERIPHERAL_WEIGHT)
        self._peripheral_weight = to_device(weight, torch.float32)
        is_beacon = np.isin(np.arange(self._transmitter_count), dataset.beacons)
        self._is_beacon = to_device(is_beacon, torch.bool) if dataset.has_wifi_and_beacons else None

    def _build_batch(self, scans: Tensor, config: Augmentation | None) -> LabeledBatch:
        if not isinstance(config, Synthesis):
            return super()._build_batch(scans, config)
        fractions = config.ood_fraction, config.radio_map_fraction, config.crossover_fraction
        sizes = [int(fraction * len(scans)) for fraction in fractions]
        ood, radio_map, crossover, mixup = scans.split([*sizes, len(scans) - sum(sizes)])
        max_weight = config.max_mixup_weight
        parts = (
            self._sample_ood_scans(ood),
            self._sample_from_radio_map(radio_map, max_weight),
            self._sample_mixed_scans(crossover, max_weight, partial(apply_crossover, self._rng)),
            self._sample_mixed_scans(mixup, max_weight, apply_mixup),
        )
        rssi, floor, xy = (torch.cat(column) for column in zip(*parts, strict=True))
        xy += self._rng.sample_normal(*xy.shape, std=_LABEL_NOISE_STD * self._resolution)
        severity = self._rng.sample_uniform(len(scans), 1, bounds=(config.min_severity, 1))
        rssi = augment_rssi(rssi, config, self._rng, severity)
        return self._apply_modality_dropout(rssi, config), floor, xy

    def _sample_mixed_scans(
        self, scans: Tensor, max_weight: float, mix: MixFunction
    ) -> LabeledBatch:
        neighbors = self._sample_neighbors(self._point_of_scan[scans], self._mixup_neighbor_counts)
        return self._mix_scans(scans, neighbors, max_weight, mix)

    def _sample_from_radio_map(self, scans: Tensor, max_weight: float) -> LabeledBatch:
        rng, points = self._rng, self._point_of_scan[scans]
        neighbors = self._sample_neighbors(points, self._radio_map_neighbor_counts)
        weight = rng.sample_uniform(len(scans), 1) * max_weight
        # Each mean is weighted by its detection probability, since it is undefined where that is 0.
        neighbor_term = self._probability.index_select(0, neighbors) * weight
        probability = neighbor_term.addcmul(self._probability.index_select(0, points), 1 - weight)
        rssi, neighbor_rssi = (self._mean_rssi.index_select(0, i) for i in (points, neighbors))
        rssi.lerp_(neighbor_rssi, neighbor_term / probability.clamp(min=1e-9))
        rssi += rng.sample_normal(*rssi.shape, std=_RADIO_MAP_NOISE_STD_DB)
        rssi = torch.where(rng.sample_uniform(*rssi.shape) < probability, rssi, MISSING_RSSI_DBM)
        xy = self._point_xy[points].lerp(self._point_xy[neighbors], weight)
        return rssi, self._floor[scans], xy

    def _sample_ood_scans(self, scans: Tensor) -> LabeledBatch:
        """Simulate an adjacent building: a few, mostly peripheral transmitters, at any RSSI."""
        rng, (min_dbm, max_dbm) = self._rng, self._rssi_range_dbm
        others = rng.sample_integers(len(scans), high=self._scan_count)
        mask = self._densify_scans(scans).maximum(self._densify_scans(others)) > MISSING_RSSI_DBM
        probability = self._peripheral_weight * rng.sample_uniform(len(scans), 1)
        mask &= rng.sample_uniform(*mask.shape) < probability
        fraction = rng.sample_uniform(*mask.shape) * rng.sample_uniform(len(scans), 1)
        rssi = torch.where(mask, min_dbm + (max_dbm - min_dbm) * fraction, MISSING_RSSI_DBM)
        return rssi, torch.full_like(scans, self._ood_floor), self._xy[scans]

    def _apply_modality_dropout(self, rssi: Tensor, config: Synthesis) -> Tensor:
        if self._is_beacon is None:
            return rssi
        # One or two beacons do not determine a position, so such scans rarely lose their Wi-Fi.
        beacon_count = ((rssi > MISSING_RSSI_DBM) & self._is_beacon).sum(1, keepdim=True)
        scale = (beacon_count / _SUFFICIENT_BEACON_COUNT).clamp(max=1)
        sample = self._rng.sample_uniform(len(rssi), 1)
        mask_wifi = sample < scale * config.beacons_only_probability
        mask = torch.where(self._is_beacon, sample > 1 - config.wifi_only_probability, mask_wifi)
        return rssi.masked_fill_(mask, MISSING_RSSI_DBM)

    def _sample_neighbors(self, points: Tensor, neighbor_counts: Tensor) -> Tensor:
        return self._nearest_points[points, self._rng.sample_indices(neighbor_counts[points])]
