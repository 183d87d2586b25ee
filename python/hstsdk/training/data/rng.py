"""Samples random numbers on the training device."""

from typing import override

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

_POOL_SIZE = 2**18


class DeviceRng:
    """Has its own generator, so that concurrent jobs are deterministic."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.device, self._generator = device, torch.Generator(device).manual_seed(seed)

    def sample_normal(self, *shape: int, std: float) -> Tensor:
        """Return a tensor of `shape` with mean 0 and standard deviation `std`."""
        return torch.empty(shape, device=self.device).normal_(0, std, generator=self._generator)

    def sample_uniform(self, *shape: int, bounds: tuple[float, float] = (0, 1)) -> Tensor:
        """Return a tensor of `shape` that is uniform within `bounds`."""
        return torch.empty(shape, device=self.device).uniform_(*bounds, generator=self._generator)

    def sample_integers(self, *shape: int, high: int) -> Tensor:
        """Return a tensor of `shape` that is uniform in [0, `high`)."""
        return torch.randint(high, shape, generator=self._generator, device=self.device)

    def sample_indices(self, counts: Tensor) -> Tensor:
        """Return one index below each of `counts`."""
        return self.sample_integers(len(counts), high=2**24) % counts

    def sample_permutation(self, count: int) -> Tensor:
        """Return the indices below `count` in random order."""
        return torch.randperm(count, generator=self._generator, device=self.device)

    def copy_to_device(self, values: ArrayLike, dtype: torch.dtype = torch.int64) -> Tensor:
        """Return `values` as a tensor on this generator's device."""
        return torch.tensor(np.asarray(values), dtype=dtype, device=self.device)


class PooledRng(DeviceRng):
    """Slices rows of `width` from a pre-sampled pool, which is several times faster on a CPU."""

    def __init__(self, rng: DeviceRng, width: int) -> None:
        self.device, self._generator, self._width = rng.device, rng._generator, width
        self._normal = rng.sample_normal(_POOL_SIZE + width, std=1).unfold(0, width, 1)
        self._uniform = rng.sample_uniform(_POOL_SIZE + width).unfold(0, width, 1)

    @override
    def sample_normal(self, *shape: int, std: float) -> Tensor:
        if shape[1:] != (self._width,):
            return super().sample_normal(*shape, std=std)
        rows = self.sample_integers(shape[0], high=_POOL_SIZE)
        return self._normal.index_select(0, rows).mul_(std)

    @override
    def sample_uniform(self, *shape: int, bounds: tuple[float, float] = (0, 1)) -> Tensor:
        if shape[1:] != (self._width,) or bounds != (0, 1):
            return super().sample_uniform(*shape, bounds=bounds)
        return self._uniform.index_select(0, self.sample_integers(shape[0], high=_POOL_SIZE))
