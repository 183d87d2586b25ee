"""Loss and decoding for architectures that classify the floor and regress x and y."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Batch, Fix

_OUTPUT_AT_EDGE = 4


def position_loss(output: Tensor, batch: Batch, site: Site) -> Tensor:
    """Return the mean squared error of a position regression.

    Args:
        output: [scans, 2], in coordinates from -4 to 4 along the site's longer side.
        batch: Provides the true positions, in survey units.
        site: Provides the centre and the scale.
    """
    return mse_loss(output, (batch.xy - site.centre) * (_OUTPUT_AT_EDGE / site.max_half_size))


def compute_floor_logits(building: Tensor, level: Tensor, site: Site) -> Tensor:
    """Add the `building` and `level` logits for each pair that is a floor of `site`."""
    return building.index_select(1, site.floor_building) + level.index_select(1, site.floor_level)


def decode_regression(floors: Tensor, output: Tensor, site: Site) -> Fix:
    """Return the most probable floor, and the position clamped to the site's bounding box.

    Args:
        floors: Logits, [scans, `site.floors`].
        output: [scans, 2], from a network that was trained with `position_loss`.
        site: Provides the centre, the scale and the reference points.
    """
    floor = floors.argmax(1, keepdim=True)
    confidence = floors.softmax(1).amax(1, keepdim=True)
    offset = output * (site.max_half_size / _OUTPUT_AT_EDGE)
    xy = site.centre + offset.minimum(site.half_size).maximum(-site.half_size)

    # A point estimate has no dispersion, but its error grows with the distance from the survey.
    dx, dy = xy[:, :1] - site.place_xy[:, 0], xy[:, 1:] - site.place_xy[:, 1]
    spread = (dx * dx + dy * dy).amin(1, keepdim=True).sqrt() + 2 * site.spacing
    return Fix(floor, xy, confidence, spread, doubt=torch.zeros_like(confidence))
