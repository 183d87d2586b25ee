"""Stacks the layers of all zones into one graph.

Each layer computes every zone's outputs from the selected zone's inputs, and the other outputs are
discarded. The layers thus remain int8 matrix products without branches, which all runtimes support.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from hstsdk.architectures.hst_lite.config import FEATURES_PER_TRANSMITTER, HstLiteConfig
from hstsdk.architectures.hst_lite.decoder import decode_logits
from hstsdk.architectures.hst_lite.layers import build_encoder, select_cubed_features
from hstsdk.architectures.ops import gather_per_row
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Fix, JoinedStages
from hstsdk.architectures.zone_router import ZoneRouter

_PADDING_LOGIT = -1e4
_STORED_NAMES = {
    "0.weight": "linear.weight",
    "0.bias": "linear.bias",
    "1.weight": "gain",
    "1.bias": "shift",
}
STORED_KEYS = {
    f"stages.{encoder}.{name}": f"stages.{encoder}.{stored_name}"
    for encoder in ("loud", "wide")
    for name, stored_name in _STORED_NAMES.items()
}
"""The key in a revision 3 weights file, for each state_dict key that differs from it."""


class ZonedHstLite(JoinedStages):
    """The encoders have one group per zone, and the heads have the classes of all zones."""

    def __init__(self, config: HstLiteConfig, site: Site, router: ZoneRouter) -> None:
        super().__init__()
        self._config, self._sizes = config, router.sizes
        zone_count, input_count, max_point_count, _ = router.sizes
        floor_width, width = config.floor_width, config.compute_hidden_width(site)
        # Two groups per zone: its floor encoder, then the encoder that is linked to it.
        self.loud = build_encoder(input_count, floor_width, 2 * zone_count)
        self.wide = build_encoder(FEATURES_PER_TRANSMITTER * input_count, width, zone_count)
        self.floor_head = nn.Linear(floor_width, site.floors)
        # All reference points, a class that pads the smaller zones, and each zone's OOD class.
        self._padding_class = site.places
        self.place_head = nn.Linear(floor_width + width, site.places + 1 + zone_count)
        self.place_head.bias.detach()[self._padding_class] = _PADDING_LOGIT

        counts, slots = router.place_counts[:, None], torch.arange(max_point_count)
        points = torch.where(slots < counts, counts.cumsum(0) - counts + slots, self._padding_class)
        ood_classes = self._padding_class + 1 + torch.arange(zone_count)[:, None]
        self.classes = nn.Buffer(torch.cat([points, ood_classes], dim=1).int(), persistent=False)
        points = torch.where(slots < counts, points, points[:, :1])
        self.floors = nn.Buffer(site.place_floor[points], persistent=False)
        self.xy = nn.Buffer(site.place_xy[points], persistent=False)

    def load_zone_weights(self, zone: int, blocks: Mapping[str, nn.Module], floors: Tensor) -> None:
        """Copy each parameter of `blocks`, by name, into the group or the rows of `zone`."""
        for stacked, group, block_name, feature_count in (
            (self.loud, 2 * zone, "floor_encoder", 1),
            (self.loud, 2 * zone + 1, "place_encoder", 1),
            (self.wide, zone, "wide_encoder", FEATURES_PER_TRANSMITTER),
        ):
            tensors = blocks[block_name].get_submodule("layer").state_dict()
            # The input layer gets zero weights for the zone's padding transmitters.
            weight = tensors["0.weight"].unflatten(1, (feature_count, -1))
            padding = self._sizes.max_transmitter_count - weight.shape[2]
            tensors["0.weight"] = pad(weight, (0, padding))
            for name, tensor in tensors.items():
                stacked.get_parameter(name).view(-1, *tensor.shape)[group] = tensor
        classes = self.classes[zone][self.classes[zone] != self._padding_class]
        for head, rows, zone_head in (
            (self.floor_head, floors, blocks["floor_head"].get_submodule("scores")),
            (self.place_head, classes, blocks["place_head"]),
        ):
            for name, tensor in zone_head.state_dict().items():
                head.get_parameter(name)[rows] = tensor

    def forward(self, zone: Tensor, features: Tensor, site: Site) -> Fix:
        """Decode `features` with the embedding and the classes of each scan's `zone`."""
        floor_width, zone_count = self._config.floor_width, self._sizes.zone_count
        strong = self.loud(select_cubed_features(features)).reshape(-1, zone_count, 2 * floor_width)
        embeddings = torch.cat([strong, self.wide(features)], dim=2)
        embedding = gather_per_row(embeddings, zone.reshape(-1, 1)).reshape(-1, embeddings.shape[2])
        classes, floors, xy = (
            table.index_select(0, zone) for table in (self.classes, self.floors, self.xy)
        )
        point_logits = gather_per_row(self.place_head(embedding[:, floor_width:]), classes)
        floor_logits = self.floor_head(embedding[:, :floor_width])
        return decode_logits(self._config, floor_logits, point_logits, floors, xy, site.spacing)
