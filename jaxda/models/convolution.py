"""Convolution, in forms that are fast inside a loop on CPU.

Signals are (batch, length, channels) and weights (kernel, channels, filters); images and their
weights have a second axis of space. Padding leaves length / stride places, rounded up.
"""

import itertools
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models import winograd
from jaxda.models.pooling import pools

Padding = tuple[tuple[int, int], ...]

NARROW = 8  # With fewer channels than this, a matrix product is mostly idle.
WIDE = 128  # From so many, products cost far more than sums. An image needs half as many.


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def conv(x: Array, weights: Array, stride: int = 1) -> Array:
    padding, shape = same_padding(x, weights, stride), output_shape(x, weights, stride)
    if not on_cpu():
        return _correlate(x, weights, padding, stride)
    if _suits_winograd(weights, stride, shape):
        return winograd.correlate(*_without_stride(x, weights, padding, stride))
    if x.ndim == 3 and x.shape[2] >= NARROW and stride == 1 and len(weights) > 1:
        return _conv_on_cpu(x, weights, padding)
    return jnp.matmul(*as_product(x, weights, stride)).reshape(shape)


def same_padding(x: Array, weights: Array, stride: int) -> Padding:
    sizes = zip(x.shape[1:-1], weights.shape, strict=False)
    totals = [max((-(-n // stride) - 1) * stride + kernel - n, 0) for n, kernel in sizes]
    return tuple((total // 2, total - total // 2) for total in totals)


def output_shape(x: Array, weights: Array, stride: int) -> tuple[int, ...]:
    return len(x), *(-(-length // stride) for length in x.shape[1:-1]), weights.shape[-1]


def as_product(x: Array, weights: Array, stride: int) -> tuple[Array, Array]:
    """Two matrices whose product holds the convolution. A row may hold several places."""
    padding, wide = same_padding(x, weights, stride), NARROW * stride
    if x.ndim == 3 and stride * x.shape[2] < NARROW and x.shape[1] % wide == 0:
        # Neighbouring outputs become filters of one convolution with a longer stride.
        edges = [(start, wide - stride - start) for start in range(0, wide, stride)]
        weights = jnp.concatenate([jnp.pad(weights, (edge, (0, 0), (0, 0))) for edge in edges], -1)
        stride = wide
    places = output_shape(x, weights, stride)[1:-1]
    x, weights = _without_stride(x, weights, padding, stride)
    patches = [
        x[:, *(slice(i, i + count) for i, count in zip(offset, places, strict=True))]
        for offset in itertools.product(*map(range, weights.shape[:-2]))
    ]
    matrix = weights.reshape(-1, weights.shape[-1])
    return jnp.concatenate(patches, -1).reshape(-1, len(matrix)), matrix


def _suits_winograd(weights: Array, stride: int, shape: tuple[int, ...]) -> bool:
    *kernels, channels, _ = weights.shape
    short = len(weights) % stride == 0 and len(weights) // stride in winograd.RULES
    wide = channels * stride ** len(kernels) >= (WIDE if len(kernels) == 1 else WIDE // 2)
    return short and wide and not any(places % 2 for places in shape[1:-1])


def _without_stride(x: Array, weights: Array, padding: Padding, stride: int) -> tuple[Array, Array]:
    """Pads, and folds each stride into the channels, which leaves a short kernel at stride 1."""
    *kernels, _, filters = weights.shape
    taps = [-(-kernel // stride) for kernel in kernels]
    # To whole strides. The far end may also be cut, where no output reads it.
    edges = [
        (before, (-(-length // stride) + tap - 1) * stride - length - before, 0)
        for (before, _), tap, length in zip(padding, taps, x.shape[1:], strict=False)
    ]
    x = jax.lax.pad(x, jnp.zeros((), x.dtype), [(0, 0, 0), *edges, (0, 0, 0)])
    weights = jnp.pad(weights, [*((0, -kernel % stride) for kernel in kernels), (0, 0), (0, 0)])
    folded = _fold(weights.reshape(1, *weights.shape[:-2], -1), stride)
    return _fold(x, stride), folded.reshape(*taps, -1, filters)


def _fold(x: Array, stride: int) -> Array:
    blocks = pools(x, stride)
    if x.ndim == 4:
        blocks = blocks.swapaxes(2, 3)
    return blocks.reshape(*blocks.shape[: x.ndim - 1], -1)


def _correlate(x: Array, weights: Array, padding: Padding, stride: int = 1) -> Array:
    space = "HW"[-len(padding) :]
    layout = f"N{space}C", f"{space}IO", f"N{space}C"
    strides = (stride,) * len(padding)
    return jax.lax.conv_general_dilated(x, weights, strides, padding, dimension_numbers=layout)


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def _conv_on_cpu(x: Array, weights: Array, padding: Padding) -> Array:
    return _correlate(x, weights, padding)


def _gradients(
    padding: Padding, inputs: tuple[Array, Array], gradient: Array
) -> tuple[Array, Array]:
    """Both in the forward pass's layout: inside a loop, XLA has a fast CPU kernel for no other."""
    x, weights = inputs
    kernel, channels, filters = weights.shape
    mirrored = (padding[0][::-1],)
    by_x = _correlate(gradient, weights[::-1].swapaxes(1, 2), mirrored)
    # One of the two must be transposed, which is slow: take the narrower.
    if channels <= filters:
        return by_x, _lagged_products(x, gradient, padding, kernel).swapaxes(0, 1)
    return by_x, _lagged_products(gradient, x, mirrored, kernel).transpose(1, 2, 0)[::-1]


def _lagged_products(first: Array, second: Array, padding: Padding, lags: int) -> Array:
    """With the padded signals laid end to end, each channel is one long signal to correlate."""
    joined = jnp.pad(first, ((0, 0), *padding, (0, 0))).reshape(-1, first.shape[2])
    taps = jnp.pad(second, ((0, 0), (0, lags - 1), (0, 0))).reshape(-1, 1, second.shape[2])
    return _correlate(joined.T[..., None], taps, ((0, lags - 1),))


_conv_on_cpu.defvjp(lambda x, w, padding: (_correlate(x, w, padding), (x, w)), _gradients)
