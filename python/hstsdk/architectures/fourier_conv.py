"""A convolution that trains several times faster on a CPU when its kernel is long."""

import math
from functools import cache

import torch
from torch import Tensor, nn


class FourierConv1d(nn.Conv1d):
    """Equivalent to `nn.Conv1d`, which it falls back to in inference and on a GPU."""

    bias: Tensor

    def forward(self, signal: Tensor) -> Tensor:
        """Convolve `signal`, of shape [batch, channels, length], without stride or padding."""
        if not self.training or signal.device.type != "cpu":
            return super().forward(signal)
        batch_size, in_channels, length = signal.shape
        out_channels, _, kernel_size = self.weight.shape
        signal_dft, kernel_dft, inverse_dft = _build_dft_matrices(length, kernel_size)
        spectrum = signal_dft @ signal.permute(2, 0, 1).reshape(length, -1)
        response = kernel_dft @ self.weight.permute(2, 1, 0).reshape(kernel_size, -1)
        response = response.view(-1, in_channels, out_channels)
        product = torch.bmm(spectrum.view(-1, batch_size, in_channels), response)
        output = (inverse_dft @ product.flatten(1)).view(-1, batch_size, out_channels) + self.bias
        return output.permute(1, 2, 0)


@cache
def _build_dft_matrices(length: int, kernel_size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return the Fourier transforms as real matrices, which at this size outperform `torch.fft`.

    Gauss's algorithm computes a complex product in three real ones, hence three rows per frequency.
    """
    period = length | 1  # Odd, so that every nonzero frequency has a sine component.
    time = torch.arange(period, dtype=torch.float64)
    angle = time[1 : period // 2 + 1, None] * time * (2 * math.pi / period)
    cos, sin, one = angle.cos(), angle.sin(), torch.ones_like(time)[None]
    signal_dft = torch.cat([one, cos, sin, cos + sin])[:, :length]
    kernel_dft = torch.cat([one, cos, sin, cos - sin])[:, :kernel_size]
    inverse_dft = torch.cat([one / 2, cos - sin, cos + sin, sin]).T[: length - kernel_size + 1]
    return signal_dft.float(), kernel_dft.float(), (inverse_dft * (2 / period)).float().contiguous()
