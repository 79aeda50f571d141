"""Convolution in the forms that XLA runs fast inside a loop on a CPU."""

from jax import Array

from jaxda.models.convolution import same_padding
from jaxda.models.cpu import gradients, winograd
from jaxda.models.patches import NARROW, as_product, output_shape, without_stride

WIDE = 128  # From this many channels Winograd's algorithm pays. An image needs half as many.


def conv(x: Array, weights: Array, stride: int = 1) -> Array:
    """Convolves with "SAME" padding, by the fastest of three algorithms for these shapes.

    Short kernels over many channels use Winograd's algorithm. Other signals at stride 1 use XLA's
    convolution with a custom gradient, and the rest one matrix product of patches (im2col).

    Args:
        x: Signals or images, with their channels last.
        weights: The kernel, of shape (*spatial, channels, filters).
        stride: The stride along every spatial axis.

    Returns:
        An array of shape (batch, *ceil(spatial / stride), filters).
    """
    padding, shape = same_padding(x, weights, stride), output_shape(x, weights, stride)
    if _suits_winograd(weights, stride, shape):
        return winograd.correlate(*without_stride(x, weights, padding, stride))
    if x.ndim == 3 and x.shape[2] >= NARROW and stride == 1 and 1 < len(weights) <= x.shape[1]:
        return gradients.direct(x, weights, padding)
    return _by_patches(x, weights, stride)


def _by_patches(x: Array, weights: Array, stride: int) -> Array:
    product = gradients.product(*as_product(x, weights, stride))
    return product.reshape(output_shape(x, weights, stride))


def _suits_winograd(weights: Array, stride: int, shape: tuple[int, ...]) -> bool:
    *kernels, channels, _ = weights.shape
    short = len(weights) % stride == 0 and len(weights) // stride in winograd.RULES
    wide = channels * stride ** len(kernels) >= (WIDE if len(kernels) == 1 else WIDE // 2)
    return short and wide and not any(outputs % 2 for outputs in shape[1:-1])
