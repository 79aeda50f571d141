"""Pooling over non-overlapping windows, for signals and images with their channels last.

A long pool must stay a reduction, and never become a maximum or a sum over slices of a reshaped
array. With 16 or more slices, XLA on a CPU passes the array to one fused kernel twice, once under
each shape. jax 0.10.2 and 0.11.0 then let that kernel write its result over the array while
it still reads the slices. tests/training/test_compiled_loop.py looks for such kernels.
"""

import itertools

import jax
import jax.numpy as jnp
from jax import Array


def pools(x: Array, size: int) -> Array:
    """Splits each spatial axis into non-overlapping windows.

    Args:
        x: Signals or images, with their channels last.
        size: The window's length. A shorter axis becomes one window, and a remainder is dropped.

    Returns:
        (batch, windows, size, channels) for signals. Images have two such pairs of axes.
    """
    sizes = [(length // min(size, length), min(size, length)) for length in x.shape[1:-1]]
    kept = x[:, *(slice(count * width) for count, width in sizes)]
    return kept.reshape(len(x), *itertools.chain(*sizes), x.shape[-1])


def max_pool(x: Array, size: int) -> Array:
    """Max pooling. Tied maxima share the gradient equally.

    Args:
        x: Signals or images, with their channels last.
        size: The size and the stride of the window, as in `pools`.

    Returns:
        The maximum of each window.
    """
    if size == 1:
        return x
    pooled = pools(x, size)
    if x.ndim == 3 and pooled.shape[2] == 2:
        return _greater(pooled)
    return pooled.max(tuple(range(2, pooled.ndim, 2)))


@jax.custom_vjp
def _greater(pairs: Array) -> Array:
    """`pairs.max(2)` with no reduction, so that it and its gradient fuse with their neighbours."""
    return jnp.maximum(pairs[:, :, 0], pairs[:, :, 1])


def _to_winner(pairs: Array, gradient: Array) -> tuple[Array]:
    leads = jnp.sign(pairs[:, :, :1] - pairs[:, :, 1:]) * jnp.array([[1], [-1]], pairs.dtype)
    return ((1 + leads) * gradient[:, :, None] / 2,)


_greater.defvjp(lambda pairs: (_greater(pairs), pairs), _to_winner)


def mean_pool(x: Array, size: int) -> Array:
    """Average pooling.

    Args:
        x: Signals, of shape (batch, length, channels).
        size: The size and the stride of the window, as in `pools`.

    Returns:
        The mean of each window.
    """
    return pools(x, size).mean(2)
