"""The stored config, which determines what hst-lite's weights compute."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from hstsdk.architectures.site import Site

FEATURES_PER_TRANSMITTER = 3

PositiveInt = Annotated[int, Meta(gt=0)]
PositiveFloat = Annotated[float, Meta(gt=0)]


@dataclass(frozen=True, kw_only=True)
class WidthRule:
    """Sizes the wide encoder for a site. All zones of a venue get the same width."""

    target_weight_count: int
    """Of the wide encoder and the reference point head together."""
    min_width: int
    zoned_target_weight_count: int
    """The same over all zones of a zoned venue."""
    zoned_min_width: int
    reference_points_per_unit: int
    """The width exceeds the target if a unit would otherwise serve more reference points."""
    width_multiple: int
    max_width: int

    def compute_width(self, site: Site) -> int:
        """Return the wide encoder's width for `site`."""
        if sizes := site.zone_sizes:
            input_count = sizes.zone_count * sizes.max_transmitter_count
            output_count, point_count = sizes.total_point_count, sizes.max_point_count
            weight_count, min_width = self.zoned_target_weight_count, self.zoned_min_width
        else:
            input_count, output_count, point_count = site.transmitters, site.places, site.places
            weight_count, min_width = self.target_weight_count, self.min_width
        weights_per_unit = FEATURES_PER_TRANSMITTER * input_count + output_count
        width = max(weight_count // weights_per_unit, point_count // self.reference_points_per_unit)
        return min(max(width - width % self.width_multiple, min_width), self.max_width)


@dataclass(frozen=True, kw_only=True)
class HstLiteConfig:
    """The manifest's `config`. The field names are stored keys.

    No field has a default, because a default would silently fill a key that a manifest lacks.
    """

    rssi_range_db: PositiveFloat
    """Normalized RSSI is 0 at minus this value, and 1 at 0 dBm."""
    max_signal_power: PositiveFloat | None
    """The linear feature is attenuated if a scan's squared normalized RSSI sums to more."""
    cube_gain: PositiveFloat
    relative_scale_db: PositiveFloat
    """The relative feature falls by a factor of e per this many dB below the strongest reading."""

    floor_width: PositiveInt
    """Of the floor encoder, and of the encoder linked to it."""
    hidden_width: PositiveInt | WidthRule
    """Of the wide encoder. A stored config has the number."""

    floor_vote_weight: float
    """The factor on a floor's logit when it is added to its reference points' logits."""
    candidate_count: PositiveInt
    """How many of the most probable reference points are decoded."""
    median_softening: PositiveFloat
    """In point spacings. Closer candidates are averaged, and more distant ones count less."""
    median_iteration_count: PositiveInt
    spread_softening: PositiveFloat
    """In point spacings. The lower bound of the spread."""

    max_unknown_excess: int | None
    sparse_scan_max_unknown_excess: int

    def compute_hidden_width(self, site: Site) -> int:
        """Return `hidden_width` as a number for `site`."""
        width = self.hidden_width
        return width.compute_width(site) if isinstance(width, WidthRule) else width


DEFAULT_CONFIG = HstLiteConfig(
    rssi_range_db=105.0,
    max_signal_power=2.5,
    cube_gain=4.0,
    relative_scale_db=12.0,
    floor_width=40,
    hidden_width=WidthRule(
        target_weight_count=360_000,
        min_width=152,
        zoned_target_weight_count=300_000,
        zoned_min_width=104,
        reference_points_per_unit=12,
        width_multiple=8,
        max_width=224,
    ),
    floor_vote_weight=2.0,
    candidate_count=64,
    median_softening=12.0,
    median_iteration_count=1,
    spread_softening=0.25,
    max_unknown_excess=None,
    sparse_scan_max_unknown_excess=10,
)
"""Used by `train`. No stored model depends on these values."""
