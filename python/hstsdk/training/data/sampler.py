"""Keeps a dataset on the training device in sparse form, and samples dense batches there."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from hstsdk.architectures.spec import Augmentation, Batch, Schedule
from hstsdk.core.rssi import MISSING_RSSI_DBM
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.augmentation import apply_mixup, augment_rssi
from hstsdk.training.data.rng import DeviceRng

_SCANS_PER_CHUNK, _CELLS_PER_CHUNK = 256, 2**19

type LabeledBatch = tuple[Tensor, Tensor, Tensor]
"""Dense RSSI in dBm, floor indices and positions."""
type MixFunction = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Combines two batches of RSSI, given the weight of the second."""


class BatchSampler:
    """Samples the dataset of `points`. No method transfers data between the host and the device."""

    def __init__(self, points: ReferencePoints, rng: DeviceRng) -> None:
        self._rng, to_device, dataset = rng, rng.copy_to_device, points.dataset
        self._scan_count, self._transmitter_count = dataset.rssi.shape
        lengths = np.diff(dataset.rssi.indptr)
        self._slots = to_device(np.arange(lengths.max()))
        self._row_starts, self._row_lengths = to_device(dataset.rssi.indptr), to_device(lengths)
        self._columns = to_device(dataset.rssi.indices)
        self._rssi = to_device(dataset.rssi.data, torch.float32)
        self._floor, self._xy = to_device(dataset.floor), to_device(dataset.xy, torch.float32)

        self._point_of_scan = to_device(points.point_of_scan)
        self._neighbors = to_device(points.neighbors)
        self._scans_by_point = to_device(np.argsort(points.point_of_scan, kind="stable"))
        self._point_sizes = to_device(points.scan_counts)
        self._point_starts = to_device(np.cumsum(points.scan_counts) - points.scan_counts)
        # A point's sampling probability is proportional to the square root of its scan count.
        weight = np.cumsum(np.sqrt(points.scan_counts))
        self._point_cdf = to_device(weight[:-1] / weight[-1], torch.float32)

    def count_epoch_steps(self, schedule: Schedule) -> int:
        """Return the number of batches that `iterate_epoch` yields for `schedule`."""
        steps_per_pass = math.ceil(self._scan_count / schedule.batch_size)
        return schedule.steps_per_epoch or max(steps_per_pass, schedule.min_steps_per_epoch)

    def iterate_epoch(
        self, schedule: Schedule, extract_features: Callable[[Tensor], Tensor]
    ) -> Iterator[Batch]:
        """Yield an epoch's batches, built in chunks to amortize the overhead of each operator."""
        size, step_count = schedule.batch_size, schedule.steps_per_epoch
        if step_count is None:
            total = max(self._scan_count, schedule.min_steps_per_epoch * size)
            passes = range(0, total, self._scan_count)
            order = torch.cat([self._rng.sample_permutation(self._scan_count) for _ in passes])
            for scans in order[:total].split(math.ceil(_SCANS_PER_CHUNK / size) * size):
                rssi, *labels = self._build_batch(scans, schedule.augmentation)
                columns = (column.split(size) for column in (extract_features(rssi), *labels))
                yield from map(Batch, *columns, strict=True)
            return
        batches_per_chunk = max(_CELLS_PER_CHUNK // (size * self._transmitter_count), 1)
        for step in range(0, step_count, batches_per_chunk):
            quantiles = self._rng.sample_uniform(min(batches_per_chunk, step_count - step) * size)
            scans = self._sample_scan_indices(torch.searchsorted(self._point_cdf, quantiles))
            rssi, *labels = self._build_batch(scans, schedule.augmentation)
            # Interleave rows across batches, because synthetic samples are contiguous by type.
            chunk = extract_features(rssi), *labels
            columns = (column.unflatten(0, (size, -1)).unbind(1) for column in chunk)
            yield from map(Batch, *columns, strict=True)

    def iterate_sequentially(
        self, batch_size: int, augmentation: Augmentation | None
    ) -> Iterator[LabeledBatch]:
        """Yield every scan once, in dataset order, with `augmentation` applied."""
        for scans in torch.arange(self._scan_count, device=self._rng.device).split(batch_size):
            yield self._build_batch(scans, augmentation)

    def _build_batch(self, scans: Tensor, config: Augmentation | None) -> LabeledBatch:
        if not config:
            return self._densify_scans(scans), self._floor[scans], self._xy[scans]
        rank = self._rng.sample_integers(len(scans), high=self._neighbors.shape[1])
        neighbors = self._neighbors[self._point_of_scan[scans], rank]
        rssi, floor, xy = self._mix_scans(scans, neighbors, config.max_mixup_weight, apply_mixup)
        return augment_rssi(rssi, config, self._rng), floor, xy

    def _mix_scans(
        self, scans: Tensor, points: Tensor, max_weight: float, mix: MixFunction
    ) -> LabeledBatch:
        """Mix each of `scans` with a scan from that row of `points`, by up to `max_weight`."""
        others = self._sample_scan_indices(points)
        weight = self._rng.sample_uniform(len(scans), 1) * max_weight
        rssi = mix(self._densify_scans(scans), self._densify_scans(others), weight)
        return rssi, self._floor[scans], self._xy[scans].lerp(self._xy[others], weight)

    def _sample_scan_indices(self, points: Tensor) -> Tensor:
        offsets = self._rng.sample_indices(self._point_sizes[points])
        return self._scans_by_point[self._point_starts[points] + offsets]

    def _densify_scans(self, scans: Tensor) -> Tensor:
        # A short scan repeats its last reading, which keeps every shape static.
        slots = self._slots.minimum(self._row_lengths[scans, None] - 1)
        readings = self._row_starts[scans, None] + slots
        dense = self._rssi.new_full((len(scans), self._transmitter_count), MISSING_RSSI_DBM)
        columns, rssi = (
            table.index_select(0, readings.flatten()).view_as(readings)
            for table in (self._columns, self._rssi)
        )
        return dense.scatter_(1, columns, rssi)
