"""Routes each scan to a zone: a group of buildings that a linear vote separates from the rest."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import pad

from hstsdk.architectures.ops import gather_per_row
from hstsdk.core.rssi import MISSING_RSSI_DBM


class ZoneSizes(NamedTuple):
    """The number of zones, and the maxima and the total over them."""

    zone_count: int
    max_transmitter_count: int
    max_point_count: int
    total_point_count: int


def compute_zone_vote_weights(rssi: Tensor) -> Tensor:
    """Return the weight of each reading of `rssi` in the vote for a building."""
    margin_db = rssi - MISSING_RSSI_DBM
    return margin_db * margin_db * margin_db


class ZoneRouter(nn.Module):
    """Requires that the site's reference points are sorted by zone.

    Args:
        affinity: The vote's weights, [buildings, transmitters].
        of_building: Each building's zone index.
        transmitters: Each zone's transmitter indices, padded with the transmitter count.
        place_counts: Each zone's number of reference points.
    """

    def __init__(
        self, affinity: Tensor, of_building: Tensor, transmitters: Tensor, place_counts: Tensor
    ) -> None:
        super().__init__()
        self.affinity = nn.Linear(affinity.shape[1], len(affinity), bias=False, device="meta")
        self.affinity.weight = nn.Parameter(affinity, requires_grad=False)
        self.of_building = nn.Buffer(of_building)
        self.transmitters = nn.Buffer(transmitters.int())
        self.place_counts = nn.Buffer(place_counts)
        zone_count, width = transmitters.shape
        self.sizes = ZoneSizes(zone_count, width, int(place_counts.max()), int(place_counts.sum()))

    def forward(self, rssi: Tensor) -> tuple[Tensor, Tensor]:
        """Return each scan's zone index, and the columns of `rssi` for that zone's transmitters."""
        building = self.affinity(compute_zone_vote_weights(rssi)).argmax(1)
        zone = self.of_building.index_select(0, building)
        columns = self.transmitters.index_select(0, zone)
        return zone, gather_per_row(pad(rssi, (0, 1), value=MISSING_RSSI_DBM), columns)
