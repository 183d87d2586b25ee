"""hst-lite's stages: one for building and floor, then a linked one for reference points."""

from functools import cached_property, partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad
from torch.optim.lr_scheduler import OneCycleLR

from hstsdk.architectures.hst_lite import layers
from hstsdk.architectures.hst_lite.config import HstLiteConfig
from hstsdk.architectures.hst_lite.training_config import HstLiteTrainingConfig
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Batch, Block, Linked, Schedule, Stage, Synthesis

_TRUE_FLOOR_LOGIT = 1e4
_MIN_TARGET_LOGIT = -30.0  # Lower values lead to subnormal floats, which are slow on a CPU.


def declare_stages(
    config: HstLiteConfig, training: HstLiteTrainingConfig, site: Site
) -> list[Stage]:
    """Return the floor stage and the reference point stage for `site`."""
    floor_width, width = config.floor_width, config.compute_hidden_width(site)
    build_strong_encoder = partial(layers.StrongSignalEncoder, site.transmitters, floor_width)
    floor_blocks = (
        Block("floor_encoder", build_strong_encoder),
        Block("floor_head", lambda: layers.FloorHead(floor_width, site.floors)),
    )
    point_blocks = (
        Linked("place_encoder", source="floor_encoder")
        if training.link_encoder
        else Block("place_encoder", build_strong_encoder),
        Block("wide_encoder", lambda: layers.WideEncoder(site.transmitters, width)),
        # The last output is the OOD class.
        Block("place_head", lambda: nn.Linear(floor_width + width, site.places + 1)),
    )
    create_schedule = partial(_create_schedule, training)
    floor_schedule = create_schedule(training.floor_step_count, training.floor_augmentation)
    step_count = _compute_step_count(training, site)
    point_schedule = create_schedule(step_count, training.point_augmentation)
    return [
        Stage("floor", floor_blocks, _compute_floor_loss, floor_schedule),
        Stage("place", point_blocks, _ReferencePointLoss(training, site), point_schedule),
    ]


def _compute_step_count(training: HstLiteTrainingConfig, site: Site) -> int:
    min_count, max_count = training.step_count_range
    per_point = training.zoned_steps_per_point if site.zone_sizes else training.steps_per_point
    # With more transmitters than reference points, a long run overfits.
    step_scale = min(site.places / site.transmitters, 1) ** 2
    return max(round(min(per_point * site.places, max_count) * step_scale), min_count)


def _create_schedule(training: HstLiteTrainingConfig, steps: int, synthesis: Synthesis) -> Schedule:
    return Schedule(
        optimizer=partial(torch.optim.AdamW, weight_decay=training.weight_decay, fused=True),
        scheduler=lambda adam, total: OneCycleLR(adam, training.peak_learning_rate, total),
        batch_size=training.batch_size,
        steps_per_epoch=steps,
        augmentation=synthesis,
        bfloat16=True,
    )


def _compute_floor_loss(logits: Tensor, batch: Batch) -> Tensor:
    return cross_entropy(logits, batch.floor)


class _ReferencePointLoss:
    """Cross entropy against soft targets that decay with distance, plus the floor's log loss."""

    def __init__(self, training: HstLiteTrainingConfig, site: Site) -> None:
        self._training, self._site = training, site

    @cached_property
    def _tables(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Built at the first step, when the site is on the training device."""
        site = self._site
        x, y = pad(site.place_xy, (0, 0, 0, 1)).T.contiguous()
        decay_rate = -1 / (self._training.target_bandwidth * site.spacing)
        floors = pad(site.place_floor, (0, 1), value=site.floors)
        floor_masks = torch.arange(site.floors + 1, device=floors.device)[:, None] == floors
        return x, y, pad(decay_rate.expand(site.places), (0, 1)), floor_masks.float()

    def __call__(self, logits: Tensor, batch: Batch) -> Tensor:
        point_x, point_y, decay_rate, floor_masks = self._tables
        x, y = batch.xy.split(1, dim=1)
        floor_mask = floor_masks.index_select(0, batch.floor)
        target_logits = (x - point_x).hypot_(y - point_y).mul_(decay_rate)
        target_logits.add_(floor_mask, alpha=_TRUE_FLOOR_LOGIT)
        target_logits -= target_logits.amax(1, keepdim=True)
        target = target_logits.clamp_(min=_MIN_TARGET_LOGIT).softmax(1)
        # As a target, the posterior within the true floor gives the gradient of its log loss.
        posterior = logits.detach().softmax(1).mul_(floor_mask)
        floor_probability = posterior.sum(1, keepdim=True).clamp_(min=1e-12)
        target.addcdiv_(posterior, floor_probability, value=self._training.floor_loss_weight)
        return cross_entropy(logits, target)
