"""Declares hst-lite for a config: the default one in training, and a stored one at load."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from functools import partial

import msgspec

from hstsdk.architectures.hst_lite import revision_1
from hstsdk.architectures.hst_lite.config import DEFAULT_CONFIG, HstLiteConfig
from hstsdk.architectures.hst_lite.decoder import decode_fix
from hstsdk.architectures.hst_lite.layers import extract_features
from hstsdk.architectures.hst_lite.presets import PRESETS
from hstsdk.architectures.hst_lite.stages import declare_stages
from hstsdk.architectures.hst_lite.training_config import DEFAULT_TRAINING, HstLiteTrainingConfig
from hstsdk.architectures.hst_lite.zoned_network import ZonedHstLite
from hstsdk.architectures.spec import Architecture, Prior


def create_hst_lite(
    config: HstLiteConfig = DEFAULT_CONFIG, training: HstLiteTrainingConfig = DEFAULT_TRAINING
) -> Architecture:
    """Declare hst-lite with the stored `config` and the `training` hyperparameters."""
    return Architecture(
        "hst-lite",
        partial(extract_features, config),
        partial(declare_stages, config, training),
        partial(decode_fix, config),
        max_unknown_excess=config.max_unknown_excess,
        sparse_scan_max_unknown_excess=config.sparse_scan_max_unknown_excess,
        grid_size=training.grid_size,
        prior=Prior(radius_scale=1.1, outside_threshold=0.5, for_trajectories=Prior(2.4, 0.99)),
        join=partial(ZonedHstLite, config),
        revision=3,
        resolve_config=lambda site: asdict(
            replace(config, hidden_width=config.compute_hidden_width(site))
        ),
    )


HST_LITE = create_hst_lite()


def restore_hst_lite(revision: int, stored_config: Mapping[str, object] | None) -> Architecture:
    """Return the architecture that a manifest describes, regardless of `DEFAULT_CONFIG`.

    Raises:
        ValueError: `stored_config` has a missing, unknown or invalid key.
    """
    if stored_config is None and revision in PRESETS:
        config = PRESETS[revision]
    else:
        config = _parse_config(stored_config or {})
    architecture = replace(create_hst_lite(config), revision=revision)
    if revision > 1:
        return architecture
    return replace(
        architecture,
        features=partial(revision_1.extract_features, config),
        stages=partial(revision_1.declare_stages, config),
        decode=partial(revision_1.decode_fix, config),
    )


def _parse_config(stored_config: Mapping[str, object]) -> HstLiteConfig:
    if unknown_keys := stored_config.keys() - {field.name for field in fields(HstLiteConfig)}:
        raise ValueError(f"unknown keys {sorted(unknown_keys)}")
    return msgspec.convert(stored_config, HstLiteConfig)
