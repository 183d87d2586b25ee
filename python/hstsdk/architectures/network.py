"""An architecture built for one site: the module that is trained, stored and exported."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from hstsdk.architectures.site import Site
from hstsdk.architectures.spec import Architecture, Fix, Linked, Stage
from hstsdk.architectures.zone_router import ZoneRouter
from hstsdk.core.rssi import MISSING_RSSI_DBM


@contextmanager
def fork_seeded_rng(seed: int) -> Iterator[None]:
    """Initialize weights from `seed`, and restore the caller's generator state afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def apply_temperature_scaling(probability: Tensor, inverse_temperature: Tensor) -> Tensor:
    """Raise the odds of `probability` to the power `inverse_temperature`."""
    positive = probability.pow(inverse_temperature)
    return positive / (positive + (1.0 - probability).pow(inverse_temperature))


class LocalizationNetwork(nn.Module, ABC):
    """Converts an architecture's `Fix` to the calibrated graph outputs."""

    def __init__(self, architecture: Architecture, site: Site) -> None:
        super().__init__()
        self.architecture, self.site = architecture, site
        self.radius_scale = nn.Buffer(torch.tensor(1.0))
        """Metres of accuracy radius per unit of spread."""
        self.floor_sharpness = nn.Buffer(torch.tensor(1.0))
        """The inverse temperature of the floor confidence."""
        self.few_transmitters = nn.Buffer(torch.tensor(0.0))
        """A scan that detects fewer known transmitters than this is sparse."""

    @abstractmethod
    def predict_fix(self, rssi: Tensor) -> Fix:
        """Return the uncalibrated prediction for `rssi`, [scans, transmitters] in dBm."""

    def forward(self, rssi: Tensor, unknown: Tensor) -> tuple[Tensor, Tensor]:
        """Compute the output and the evidence that `hstsdk.core.graph_spec` defines."""
        fix = self.predict_fix(rssi)
        known_count = (rssi - MISSING_RSSI_DBM).clamp(0, 1).sum(1, keepdim=True)
        # A scan with one known and many unknown transmitters can have a low OOD score. New
        # transmitters alone must not cause a rejection, so this rule applies only to sparse scans.
        required_count = unknown - float(self.architecture.sparse_scan_max_unknown_excess)
        required_count = required_count.minimum(self.few_transmitters)
        if (max_excess := self.architecture.max_unknown_excess) is not None:
            required_count = required_count.maximum(unknown - float(max_excess))
        columns = (
            fix.floor.float(),
            fix.xy,
            fix.spread * self.radius_scale,
            apply_temperature_scaling(fix.floor_confidence, self.floor_sharpness),
            torch.maximum(fix.doubt, (known_count < required_count).float()),
        )
        candidates = [tensor.flatten(1) for tensor in fix.places or ()]
        return torch.cat(columns, dim=1), torch.cat([*columns, *candidates], dim=1)


class Network(LocalizationNetwork):
    """The stages of one site or zone."""

    def __init__(self, architecture: Architecture, site: Site) -> None:
        super().__init__(architecture, site)
        self.declared_stages = tuple(architecture.stages(site))
        self.stages = nn.ModuleDict()
        for stage in self.declared_stages:
            self.stages[stage.name] = self._build_stage(stage)

    @property
    def blocks(self) -> dict[str, nn.Module]:
        """The blocks of all stages, by name."""
        stages = self.stages.values()
        return {name: block for stage in stages for name, block in stage.named_children()}

    def _build_stage(self, stage: Stage) -> nn.Sequential:
        if stage.name in self.stages:
            raise ValueError(f"two stages are named {stage.name}")
        earlier_blocks, layers = self.blocks, nn.Sequential()
        for block in stage.blocks:
            if block.name in earlier_blocks or block.name in dict(layers.named_children()):
                raise ValueError(f"two blocks are named {block.name}")
            if not isinstance(block, Linked):
                layers.add_module(block.name, block.build())
            elif block.source in earlier_blocks:
                layers.add_module(block.name, copy.deepcopy(earlier_blocks[block.source]))
            else:
                raise ValueError(f"{block.name} links to {block.source}, in no earlier stage")
        return layers

    def predict_fix(self, rssi: Tensor) -> Fix:
        """Decode the features of `rssi` with the trained stages."""
        features = self.architecture.features(rssi)
        return self.architecture.decode(dict(self.stages.items()), features, self.site)


class ZonedNetwork(LocalizationNetwork):
    """A router and the joined stages of all zones. `site.zone_sizes` must be the router's."""

    def __init__(self, architecture: Architecture, site: Site, router: ZoneRouter) -> None:
        super().__init__(architecture, site)
        assert architecture.join
        self.zones = router
        self.stages = architecture.join(site, router)

    def predict_fix(self, rssi: Tensor) -> Fix:
        """Decode each scan of `rssi` with the stages of its zone."""
        zone, zone_rssi = self.zones(rssi)
        return self.stages.forward(zone, self.architecture.features(zone_rssi), self.site)
