import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv1d

from hstsdk.architectures.fourier_conv import FourierConv1d

SIZES = st.integers(1, 5)


@given(SIZES, SIZES, SIZES, st.integers(1, 22), st.integers(0, 90))
def test_outputs_and_gradients_match_conv1d(
    batch_size, in_channels, out_channels, kernel_size, extra_length
):
    torch.manual_seed(0)
    layer = FourierConv1d(in_channels, out_channels, kernel_size)
    signal = torch.randn(batch_size, in_channels, kernel_size + extra_length, requires_grad=True)
    output_gradient = torch.randn(batch_size, out_channels, extra_length + 1)
    actual, expected = (
        (result, *torch.autograd.grad(result, (signal, *layer.parameters()), output_gradient))
        for result in (layer(signal), conv1d(signal, layer.weight, layer.bias))
    )
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
