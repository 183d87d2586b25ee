"""Revision 1 of hst-lite: inference and export of stored model directories, without training."""

from collections.abc import Mapping
from typing import NoReturn

from torch import Tensor, nn

from hstsdk.architectures.hst_lite import layers
from hstsdk.architectures.hst_lite.config import HstLiteConfig
from hstsdk.architectures.hst_lite.decoder import select_candidates
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Block, Fix, Schedule, Stage


def extract_features(config: HstLiteConfig, rssi: Tensor) -> Tensor:
    """Return the cubed and relative features of `rssi`. This revision has no linear feature."""
    return layers.extract_features(config, rssi)[:, rssi.shape[1] :]


def _reject_training(*_: object) -> NoReturn:
    raise TypeError("revision 1 of hst-lite can only be loaded")


def declare_stages(config: HstLiteConfig, site: Site) -> list[Stage]:
    """Return two unlinked stages for `site`."""

    def declare_stage(name: str, width: int, output_count: int) -> Stage:
        blocks = (
            Block(f"{name}_encoder", lambda: layers.build_encoder(2 * site.transmitters, width)),
            Block(f"{name}_head", lambda: nn.Linear(width, output_count)),
        )
        return Stage(name, blocks, _reject_training, Schedule(_reject_training, batch_size=1))

    return [
        declare_stage("floor", config.floor_width, site.floors),
        declare_stage("place", config.compute_hidden_width(site), site.places),
    ]


def decode_fix(
    config: HstLiteConfig, stages: Mapping[str, nn.Module], features: Tensor, site: Site
) -> Fix:
    """Decode `features`, with an energy-based OOD score, since there is no OOD class."""
    floor_votes = stages["floor"](features) * config.floor_vote_weight
    logits = stages["place"](features) + floor_votes.index_select(1, site.place_floor)
    tables = site.place_floor[None], site.place_xy[None]
    candidates = select_candidates(logits, *tables, config.candidate_count)
    top_logits = logits.topk(candidates.xy.shape[1], dim=1).values
    log_sum_exp = top_logits[:, :1] - top_logits.softmax(1)[:, :1].log()
    return candidates.to_fix(config, site.spacing, ood_score=(log_sum_exp * (-1 / 8)).sigmoid())
