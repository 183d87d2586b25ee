"""The configs of model directories whose manifest has none. Never edit these values."""

from hstsdk.architectures.hst_lite.config import HstLiteConfig, WidthRule

_REVISION_1 = HstLiteConfig(
    rssi_range_db=105.0,
    max_signal_power=None,
    cube_gain=1.0,
    relative_scale_db=12.0,
    floor_width=160,
    hidden_width=160,
    floor_vote_weight=0.5,
    candidate_count=48,
    median_softening=0.25,
    median_iteration_count=4,
    spread_softening=0.25,
    max_unknown_excess=None,
    sparse_scan_max_unknown_excess=0,
)
_REVISION_2 = HstLiteConfig(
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

PRESETS = {1: _REVISION_1, 2: _REVISION_2, 3: _REVISION_2}
"""By revision. Revision 3 differs from revision 2 only in that it may have zones."""
