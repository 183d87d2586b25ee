"""Partitions a large venue into zones, so that training cost depends on the size of a zone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch.nn.utils.rnn import pad_sequence

from hstsdk import limits
from hstsdk.architectures.network import LocalizationNetwork, Network, ZonedNetwork, fork_seeded_rng
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Architecture
from hstsdk.architectures.zone_router import ZoneRouter, ZoneSizes, compute_zone_vote_weights
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.reference_points import ReferencePoints

type Indices = NDArray[np.int64]

_MIN_ZONED_POINT_COUNT, _MIN_ZONE_CAPACITY = 500, 300  # Smaller networks train no faster.
_MAX_CONFUSION_RATE = 0.005
_AFFINITY_EPSILON = 1e-3


def check_model_size(architecture: Architecture, points: ReferencePoints, location: str) -> None:
    """Raise `SurveyError` for `location` if `points` or their radio maps exceed a limit."""
    if len(points) > limits.MAX_REFERENCE_POINTS:
        raise limits.create_limit_error(location, limits.MAX_REFERENCE_POINTS, "reference points")
    if len(points) * points.dataset.rssi.shape[1] <= limits.MAX_RADIO_MAP_CELLS:
        return
    zones = assign_floor_zones(architecture, points)[points.dataset.floor]
    sum_by_zone = sparse.csr_array((np.ones(len(zones)), (zones, np.arange(len(zones)))))
    transmitter_count = int((sum_by_zone @ points.dataset.rssi).count_nonzero(axis=1).max())
    if len(points) * transmitter_count > limits.MAX_RADIO_MAP_CELLS:
        unit = f"reference points times transmitters ({len(points):,} times {transmitter_count:,})"
        raise limits.create_limit_error(location, limits.MAX_RADIO_MAP_CELLS, unit)


def assign_floor_zones(architecture: Architecture, points: ReferencePoints) -> Indices:
    """Return each floor's zone index. Confusable buildings share a zone, and so do small ones."""
    buildings = _index_buildings(points.dataset)
    if architecture.join is None or len(points) < _MIN_ZONED_POINT_COUNT:
        return np.zeros_like(buildings)
    groups = _group_confusable_buildings(points)[buildings]
    return _pack_groups(np.bincount(groups[points.floor]))[groups]


def _index_buildings(dataset: FingerprintDataset) -> Indices:
    """Return the building index of each floor of `dataset`."""
    return np.unique([floor.building_key for floor in dataset.floors], return_inverse=True)[1]


def _compute_affinity(points: ReferencePoints) -> sparse.csr_array:
    """Return the log of the mean normalized RSSI over `points`, as [buildings, transmitters]."""
    buildings = _index_buildings(points.dataset)[points.floor]
    weight = 1 / points.scan_counts / np.bincount(buildings)[buildings]
    mean_by_building = sparse.csr_array((weight, (buildings, np.arange(len(points)))))
    mean = mean_by_building @ points.build_aggregation_matrix() @ points.dataset.normalize_rssi()
    return (mean / _AFFINITY_EPSILON).log1p()


def _group_confusable_buildings(points: ReferencePoints) -> Indices:
    """Return each building's connected component in the confusion matrix of the router's vote."""
    votes = points.dataset.rssi.copy()
    votes.data = compute_zone_vote_weights(torch.from_numpy(votes.data)).numpy()
    true = _index_buildings(points.dataset)[points.dataset.floor]
    predicted = (votes @ _compute_affinity(points).T.tocsr()).argmax(axis=1)
    weight = 1 / np.bincount(true)[true]
    confusion = sparse.csr_array((weight, (true, predicted)), (true.max() + 1,) * 2)
    return np.asarray(connected_components(confusion > _MAX_CONFUSION_RATE, directed=False)[1])


def _pack_groups(sizes: Indices) -> Indices:
    """Return each group's zone by first-fit decreasing. All zones are padded to the largest."""
    capacity = np.full(len(sizes), max(sizes.max(), _MIN_ZONE_CAPACITY))
    zones = np.zeros_like(sizes)
    for group in np.argsort(-sizes, kind="stable"):
        zones[group] = np.argmax(capacity >= sizes[group])
        capacity[zones[group]] -= sizes[group]
    return zones


def create_site(
    points: ReferencePoints, sizes: ZoneSizes | None = None, order: Indices | slice = slice(None)
) -> Site:
    """Return the site of `points`, taken in `order`, in a venue with zones of `sizes`."""
    xy, floor = torch.tensor(points.xy[order]).float(), torch.tensor(points.floor[order])
    dataset = points.dataset
    return Site(dataset.rssi.shape[1], dataset.floors, xy, floor, points.spacing, sizes)


class Zone(NamedTuple):
    """Some floors as a separate site, with their floor and transmitter indices in the venue."""

    floors: Indices
    transmitters: Indices
    points: ReferencePoints
    network: Network


def _select_floors(points: ReferencePoints, floors: Indices) -> tuple[Indices, ReferencePoints]:
    """Return the transmitters that are detected on `floors`, and the reindexed points there."""
    if len(floors) == len(points.dataset.floors):
        return np.arange(points.dataset.rssi.shape[1]), points
    dataset = points.dataset.select_scans(np.isin(points.dataset.floor, floors))
    transmitters = np.unique(dataset.rssi.indices)
    dataset = replace(
        dataset,
        rssi=dataset.rssi[:, transmitters],
        floor=np.searchsorted(floors, dataset.floor),
        floors=tuple(dataset.floors[floor] for floor in floors),
        beacons=tuple(np.flatnonzero(np.isin(transmitters, dataset.beacons)).tolist()),
    )
    return transmitters, ReferencePoints(dataset, points.grid_size)


class ZonePartition:
    """The zones of `points` according to `floor_zones`, with networks initialized from `seed`."""

    def __init__(
        self, architecture: Architecture, points: ReferencePoints, floor_zones: Indices, seed: int
    ) -> None:
        zone_floors = [np.flatnonzero(floor_zones == zone) for zone in np.unique(floor_zones)]
        subsets = [_select_floors(points, floors) for floors in zone_floors]
        self._zoned_network, sizes = None, None
        if len(subsets) > 1:
            columns = [torch.tensor(transmitters) for transmitters, _ in subsets]
            first_floors = np.unique(_index_buildings(points.dataset), return_index=True)[1]
            router = ZoneRouter(
                torch.tensor(_compute_affinity(points).toarray(), dtype=torch.float32),
                torch.tensor(floor_zones[first_floors]),
                pad_sequence(columns, batch_first=True, padding_value=points.dataset.rssi.shape[1]),
                torch.tensor([len(zone_points) for _, zone_points in subsets]),
            )
            sizes, order = router.sizes, np.argsort(floor_zones[points.floor], kind="stable")
            site = create_site(points, sizes, order)
            with fork_seeded_rng(seed):
                self._zoned_network = ZonedNetwork(architecture, site, router)
        self.zones: list[Zone] = []
        for floors, (transmitters, zone_points) in zip(zone_floors, subsets, strict=True):
            with fork_seeded_rng(seed):
                network = Network(architecture, create_site(zone_points, sizes))
            self.zones.append(Zone(floors, transmitters, zone_points, network))

    def join_networks(self) -> LocalizationNetwork:
        """Return the venue's network, with the current weights of each zone's."""
        if (joined := self._zoned_network) is None:
            return self.zones[0].network
        joined.requires_grad_(False).eval()
        for index, (floors, _, _, network) in enumerate(self.zones):
            joined.stages.load_zone_weights(index, network.cpu().blocks, torch.tensor(floors))
        return joined
