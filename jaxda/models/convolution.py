"""Convolution and max pooling, with forms that are fast inside a loop on CPU.

Signals are (batch, length, channels) and weights (kernel, channels, filters); images and their
weights have a second axis of space. Padding leaves length / stride places, rounded up.
"""

import itertools
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models import first_layer

Padding = tuple[tuple[int, int], ...]

NARROW = 8  # With fewer channels than this, a matrix product is mostly idle.


def conv(x: Array, weights: Array, stride: int = 1) -> Array:
    padding = tuple(
        _padding(length, kernel, stride)
        for length, kernel in zip(x.shape[1:-1], weights.shape, strict=False)
    )
    if jax.default_backend() != "cpu":
        return _correlate(x, weights, padding, stride)
    if x.ndim == 3 and stride == 1 and x.shape[2] < NARROW and x.shape[1] % NARROW == 0:
        # Neighbouring outputs become filters of one convolution with a stride.
        shifted = [jnp.pad(weights, ((i, NARROW - 1 - i), (0, 0), (0, 0))) for i in range(NARROW)]
        wide = _strided(x, jnp.concatenate(shifted, -1), padding, NARROW)
        return wide.reshape(*x.shape[:2], -1)
    if x.ndim == 3 and stride == 1 and len(weights) > 1:
        return _conv_on_cpu(x, weights, padding)
    return _strided(x, weights, padding, stride)


def conv_pool(x: Array, weights: Array, pool: int, stride: int = 1) -> tuple[Array, Array, Array]:
    """The max-pooled convolution, with each filter's mean and variance before pooling."""
    lone = x.ndim == 3 and x.shape[2] == 1 and stride == 1
    if lone and pool > 2 and x.shape[1] % pool == 0 and jax.default_backend() == "cpu":
        padded = jnp.pad(x[..., 0], ((0, 0), _padding(x.shape[1], len(weights), 1)))
        return first_layer.conv_pool(padded, weights[:, 0], pool)
    y = conv(x, weights, stride)
    rows = y.reshape(-1, y.shape[-1])
    mean = rows.mean(0)
    # Both moments from the same pass: the gradient of `var` is several times as slow on CPU.
    variance = jnp.maximum((rows * rows).mean(0) - mean * mean, 0)
    # Keep this a reduction. Given a maximum over slices, XLA on CPU (jax 0.10) writes the gradient
    # over `y` while it still reads the slices, and the result is silently wrong.
    return (y if pool == 1 else pools(y, pool).max(range(2, 2 * y.ndim - 2, 2))), mean, variance


def pools(x: Array, size: int) -> Array:
    """Each axis of space as two: the pools, and the places in a pool. A remainder is dropped."""
    sizes = [(length // min(size, length), min(size, length)) for length in x.shape[1:-1]]
    kept = x[:, *(slice(count * places) for count, places in sizes)]
    return kept.reshape(len(x), *itertools.chain(*sizes), x.shape[-1])


def _padding(length: int, kernel: int, stride: int) -> tuple[int, int]:
    total = max((-(-length // stride) - 1) * stride + kernel - length, 0)
    return total // 2, total - total // 2


def _correlate(x: Array, weights: Array, padding: Padding, stride: int = 1) -> Array:
    space = "HW"[-len(padding) :]
    layout = f"N{space}C", f"{space}IO", f"N{space}C"
    strides = (stride,) * len(padding)
    return jax.lax.conv_general_dilated(x, weights, strides, padding, dimension_numbers=layout)


def _strided(x: Array, weights: Array, padding: Padding, stride: int) -> Array:
    """Folds each stride into the channels, which leaves a short kernel at stride 1."""
    kernels = weights.shape[:-2]
    taps = [-(-kernel // stride) for kernel in kernels]
    places = [
        (length + sum(pad) - kernel) // stride + 1
        for length, pad, kernel in zip(x.shape[1:-1], padding, kernels, strict=True)
    ]
    # To whole strides. The far end may also be cut, where no output reads it.
    edges = [
        (before, (count + tap - 1) * stride - length - before, 0)
        for (before, _), count, tap, length in zip(padding, places, taps, x.shape[1:], strict=False)
    ]
    x = _fold(jax.lax.pad(x, jnp.zeros((), x.dtype), [(0, 0, 0), *edges, (0, 0, 0)]), stride)
    whole = [(0, -kernel % stride) for kernel in kernels]
    weights = _fold(jnp.moveaxis(jnp.pad(weights, [*whole, (0, 0), (0, 0)]), -1, 0), stride)
    patches = [
        x[:, *(slice(i, i + count) for i, count in zip(offset, places, strict=True))]
        for offset in itertools.product(*map(range, taps))
    ]
    return jnp.concatenate(patches, -1) @ weights.reshape(len(weights), -1).T


def _fold(x: Array, stride: int) -> Array:
    blocks = pools(x, stride)
    if x.ndim == 4:
        blocks = blocks.swapaxes(2, 3)
    return blocks.reshape(*blocks.shape[: x.ndim - 1], -1)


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
