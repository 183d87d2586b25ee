"""Trains one model per dataset, as one job per zone of each."""

from collections.abc import Sequence
from functools import partial

import torch

from hstsdk.architectures.network import LocalizationNetwork
from hstsdk.architectures.spec import Architecture
from hstsdk.errors import HstError
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.data.synthesis import create_sampler
from hstsdk.training.executor import ProgressCallback, run_jobs
from hstsdk.training.trainer import train_stages
from hstsdk.training.zone_partition import Zone, ZonePartition, assign_floor_zones


def fit_networks(
    architecture: Architecture,
    point_sets: Sequence[ReferencePoints],
    seed: int,
    device: torch.device,
    on_progress: ProgressCallback,
) -> list[LocalizationNetwork]:
    """Train a network on each of `point_sets`, which have the same floors and the first's zones."""

    def train_zone(zone: Zone, report_progress: ProgressCallback) -> None:
        network = zone.network.to(device)
        sampler = create_sampler(network.declared_stages, zone.points, DeviceRng(seed, device))
        train_stages(network, sampler, report_progress)
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise HstError(f"{architecture.name} diverged on this survey; no model was written")

    floor_zones = assign_floor_zones(architecture, point_sets[0])
    partitions = [ZonePartition(architecture, points, floor_zones, seed) for points in point_sets]
    zones = [zone for partition in partitions for zone in partition.zones]
    zones.sort(key=lambda zone: -len(zone.points))  # Longest job first, to balance the workers.
    run_jobs([partial(train_zone, zone) for zone in zones], device, on_progress)
    return [partition.join_networks().to(device) for partition in partitions]
