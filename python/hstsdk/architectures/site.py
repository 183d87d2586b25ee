"""The dimensions and geometry of a venue, from which an architecture derives its layer sizes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hstsdk.architectures.zone_router import ZoneSizes
from hstsdk.core.floors import Floor


class Site(nn.Module):
    """Has no RSSI values. It is a module so that its buffers move to the network's device.

    Attributes:
        transmitters: The number of network inputs.
        buildings: The number of buildings.
        levels: The number of distinct floor numbers, over all buildings.
        floors: The number of pairs of building and level, indexed in the manifest's order.
        places: The number of reference points.
        place_xy: Their offsets from the origin in survey units, [places, 2], grouped by floor.
        place_floor: Their floor indices.
        spacing: Their median nearest-neighbor distance.
        half_size: Of their bounding box, with a margin of half a spacing.
        zone_sizes: Set for a zoned venue, and for each of its zones.
    """

    def __init__(
        self,
        transmitters: int,
        floors: Sequence[Floor],
        place_xy: Tensor,
        place_floor: Tensor,
        spacing: float,
        zone_sizes: ZoneSizes | None = None,
    ) -> None:
        super().__init__()
        buildings = list(dict.fromkeys(floor.building for floor in floors))
        levels = sorted({floor.level for floor in floors})
        self.transmitters, self.places, self.zone_sizes = transmitters, len(place_xy), zone_sizes
        self.buildings, self.levels, self.floors = len(buildings), len(levels), len(floors)

        self.place_xy = nn.Buffer(place_xy)
        self.place_floor = nn.Buffer(place_floor.int())  # int32 halves its size in an export.
        self.spacing = nn.Buffer(torch.tensor(spacing))
        low, high = place_xy.aminmax(dim=0)
        self.centre = nn.Buffer((low + high) / 2, persistent=False)
        self.half_size = nn.Buffer((high - low + spacing) / 2, persistent=False)
        self.max_half_size = float(self.half_size.max())
        building_indices = [buildings.index(floor.building) for floor in floors]
        level_indices = [levels.index(floor.level) for floor in floors]
        self.floor_building = nn.Buffer(torch.tensor(building_indices), persistent=False)
        self.floor_level = nn.Buffer(torch.tensor(level_indices), persistent=False)
