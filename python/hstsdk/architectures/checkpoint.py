"""Converts a network to its stored weights, and rebuilds it from those and its manifest."""

import json
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from hstsdk.architectures.hst_lite import HST_LITE, restore_hst_lite
from hstsdk.architectures.hst_lite.zoned_network import STORED_KEYS, ZonedHstLite
from hstsdk.architectures.network import LocalizationNetwork, Network, ZonedNetwork, fork_seeded_rng
from hstsdk.architectures.registry import ARCHITECTURES
from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Architecture
from hstsdk.architectures.zone_router import ZoneRouter
from hstsdk.artifacts.manifest import Manifest
from hstsdk.errors import ModelError


def serialize_weights(network: LocalizationNetwork, metadata: dict[str, str]) -> bytes:
    """Return a safetensors file with `metadata` and the tensors of `network`, by stored key."""
    tensors = _rename_keys(network, network.state_dict(), STORED_KEYS)
    return safetensors.torch.save(tensors, metadata)


def load_network(manifest: Manifest, weights: bytes, directory: Path) -> LocalizationNetwork:
    """Rebuild a network from `manifest` and `weights`, or raise `ModelError` for `directory`."""
    architecture = _find_architecture(manifest, directory)
    # Some stored models have no inverse temperature.
    tensors = {"floor_sharpness": torch.tensor(1.0)} | safetensors.torch.load(weights)
    module_keys = {stored_key: key for key, stored_key in STORED_KEYS.items()}
    try:
        network = _build_network(architecture, manifest, tensors)
        _check_config(network, manifest, directory)
        network.load_state_dict(_rename_keys(network, tensors, module_keys))
    except (KeyError, RuntimeError) as cause:
        detail = f"no tensor {cause}" if isinstance(cause, KeyError) else str(cause).split("\t")[-1]
        raise ModelError(f"{directory}: weights do not match the manifest: {detail}") from cause
    return network.requires_grad_(False).eval()


def _rename_keys(
    network: LocalizationNetwork, tensors: dict[str, Tensor], new_keys: dict[str, str]
) -> dict[str, Tensor]:
    """Apply `new_keys` only for zoned hst-lite: a custom architecture may have the same keys."""
    if not isinstance(network.stages, ZonedHstLite):
        return tensors
    return {new_keys.get(key, key): value for key, value in tensors.items()}


def _build_network(
    architecture: Architecture, manifest: Manifest, tensors: dict[str, Tensor]
) -> LocalizationNetwork:
    router, sizes = None, None
    if "zones.transmitters" in tensors:
        keys = "affinity.weight", "of_building", "transmitters", "place_counts"
        router = ZoneRouter(*(tensors[f"zones.{key}"] for key in keys))
        sizes = router.sizes
    points = tensors["site.place_xy"], tensors["site.place_floor"], float(tensors["site.spacing"])
    site = Site(len(manifest.transmitters), manifest.floors, *points, sizes)
    with fork_seeded_rng(0):
        return ZonedNetwork(architecture, site, router) if router else Network(architecture, site)


def _find_architecture(manifest: Manifest, directory: Path) -> Architecture:
    if manifest.architecture == HST_LITE.name and 1 <= manifest.revision <= HST_LITE.revision:
        try:
            return restore_hst_lite(manifest.revision, manifest.config)
        except ValueError as cause:
            raise ModelError(
                f"{directory}: unsupported config in the manifest ({cause}); upgrade hstsdk"
            ) from cause
    architecture = ARCHITECTURES.get(manifest.architecture)
    if architecture and architecture.revision == manifest.revision:
        return architecture
    raise ModelError(
        f"{directory}: unknown architecture {manifest.architecture}, revision {manifest.revision}; "
        "upgrade hstsdk or, for a custom architecture, add it to ARCHITECTURES before loading"
    )


def _check_config(network: LocalizationNetwork, manifest: Manifest, directory: Path) -> None:
    """Raise `ModelError` if the declared config differs from the one in `manifest`."""
    if manifest.config is None or network.architecture.resolve_config is None:
        return
    declared = json.loads(json.dumps(network.architecture.resolve_config(network.site)))
    for key, stored_value in manifest.config.items():
        if declared.get(key) != stored_value:
            raise ModelError(
                f"{directory}: trained with {key}={stored_value!r}, but architecture "
                f"{manifest.architecture} now declares {declared.get(key)!r}"
            )
