"""Decodes the logits of all reference points to one floor and one position."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hstsdk.architectures.hst_lite.config import HstLiteConfig
from hstsdk.architectures.ops import gather_per_row
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Fix


class TopKCandidates(NamedTuple):
    """The most probable floor and its reference points. Every tensor has one row per scan."""

    floor: Tensor
    floor_probability: Tensor
    xy: Tensor
    """[scans, k, 2]"""
    weight: Tensor
    """[scans, 1, k], with a sum of 1. It is 0 for a candidate on another floor."""

    def to_fix(self, config: HstLiteConfig, spacing: Tensor, ood_score: Tensor) -> Fix:
        """Return the candidates' geometric median, with their mean distance from it as spread."""
        xy = self._compute_median(config.median_softening * spacing, config.median_iteration_count)
        distances = self._compute_distances(xy, config.spread_softening * spacing)
        spread = torch.bmm(self.weight, distances.reshape(-1, self.xy.shape[1], 1)).reshape(-1, 1)
        candidates = self.xy, self.weight
        return Fix(self.floor, xy, self.floor_probability, spread, ood_score, candidates)

    def _compute_median(self, softening: Tensor, iteration_count: int) -> Tensor:
        """Run Weiszfeld's algorithm from the mean. Candidates within `softening` are averaged.

        Sums are written as matrix products, so that XNNPACK runs them within one subgraph.
        """
        homogeneous_xy = torch.nn.functional.pad(self.xy, (0, 1), value=1.0)
        centre = torch.bmm(self.weight, self.xy)
        for _ in range(iteration_count):
            weight = self.weight / self._compute_distances(centre, softening)
            sums = torch.bmm(weight, homogeneous_xy)
            centre = sums[:, :, :2] / sums[:, :, 2:]
        return centre.reshape(-1, 2)

    def _compute_distances(self, centre: Tensor, softening: Tensor) -> Tensor:
        offsets = self.xy.transpose(1, 2) - centre.reshape(-1, 2, 1)
        squares = offsets * offsets
        return (squares[:, :1] + squares[:, 1:] + softening * softening).sqrt()


def decode_fix(
    config: HstLiteConfig, stages: Mapping[str, nn.Module], features: Tensor, site: Site
) -> Fix:
    """Run both `stages` on `features`, and decode their logits."""
    tables = site.place_floor.reshape(1, -1), site.place_xy.reshape(1, -1, 2)
    logits = stages["floor"](features), stages["place"](features)
    return decode_logits(config, *logits, *tables, site.spacing)


def decode_logits(
    config: HstLiteConfig,
    floor_logits: Tensor,
    point_logits: Tensor,
    point_floor: Tensor,
    point_xy: Tensor,
    spacing: Tensor,
) -> Fix:
    """Combine `floor_logits` with `point_logits`, whose last column is the OOD class."""
    votes = floor_logits * config.floor_vote_weight
    logits = point_logits[:, :-1] + gather_per_row(votes, point_floor)
    candidates = select_candidates(logits, point_floor, point_xy, config.candidate_count)
    return candidates.to_fix(config, spacing, ood_score=point_logits.softmax(1)[:, -1:])


def select_candidates(
    logits: Tensor, point_floor: Tensor, point_xy: Tensor, count: int
) -> TopKCandidates:
    """Select the top `count` `logits`. The two tables have one row per scan, or one for all.

    Axes are added by `reshape`, which is a view in ExecuTorch, whereas `unsqueeze` is a copy.
    """
    count = min(count, logits.shape[1])
    top_logits, indices = logits.topk(count, dim=1, sorted=False)
    probability = top_logits.softmax(1)
    floors, xy = gather_per_row(point_floor, indices).float(), gather_per_row(point_xy, indices)
    floor_difference = floors.reshape(-1, 1, count) - floors.reshape(-1, count, 1)
    same_floor = 1.0 - floor_difference.abs().clamp(0, 1)
    floor_probabilities = torch.bmm(probability.reshape(-1, 1, count), same_floor)
    best = floor_probabilities.argmax(2)
    floor_probability = gather_per_row(floor_probabilities.reshape(-1, count), best)
    weight = (probability / floor_probability).reshape(-1, 1, count)
    weight = weight * gather_per_row(same_floor, best)
    return TopKCandidates(gather_per_row(floors, best), floor_probability.clamp(0, 1), xy, weight)
