"""The column layouts of the filter's input and state. Every tensor has one row per trajectory."""

from typing import NamedTuple

from torch import Tensor


class Measurement(NamedTuple):
    """The columns of a `GraphOutput`, with which the evidence starts."""

    floor: Tensor
    xy: Tensor
    accuracy: Tensor
    floor_confidence: Tensor
    ood_score: Tensor


class FilterState(NamedTuple):
    """Starts with the columns of a `Measurement`. All zeros is the uninitialized state."""

    floor: Tensor
    xy: Tensor
    accuracy: Tensor
    floor_confidence: Tensor
    ood_score: Tensor
    velocity: Tensor
    variance: Tensor
    walking_probability: Tensor
    outlier_score: Tensor
    """Accumulates over consecutive scans that contradict the tracked floor or position."""
    coasting_time_s: Tensor
    """From the last position update to the last scan."""
    last_measured_xy: Tensor


MEASUREMENT_WIDTHS = (1, 2, 1, 1, 1)
STATE_WIDTHS = (*MEASUREMENT_WIDTHS, 2, 1, 1, 1, 1, 2)
