"""Convolutions and matrix products whose gradients are written as forward convolutions.

JAX's own rules use transposed layouts, for which XLA has no fast CPU kernel inside a loop.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models.convolution import Padding, correlate


def product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, for many more rows than columns."""
    return direct(rows[None], matrix[None], ((0, 0),))[0]


def _forward(x: Array, weights: Array, padding: Padding) -> Array:
    return x @ weights[0] if len(weights) == 1 else correlate(x, weights, padding)


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def direct(x: Array, weights: Array, padding: Padding) -> Array:
    """Convolves signals, none shorter than the kernel, at stride 1 with their "SAME" `padding`."""
    return _forward(x, weights, padding)


def _backward(
    padding: Padding, inputs: tuple[Array, Array], gradient: Array
) -> tuple[Array, Array]:
    x, weights = inputs
    mirrored = (padding[0][::-1],)
    by_x = _forward(gradient, weights[::-1].swapaxes(1, 2), mirrored)
    # The input or the gradient must be transposed, which is slow: take the smaller.
    if x.shape[2] <= gradient.shape[2]:
        return by_x, _lagged_products(x, gradient, padding).swapaxes(0, 1)
    return by_x, _lagged_products(gradient, x, mirrored).transpose(1, 2, 0)[::-1]


def _lagged_products(first: Array, second: Array, padding: Padding) -> Array:
    """Cross-correlates every channel of `first` with every channel of `second`, over the batch.

    The signals are laid end to end, so that one long convolution also sums over the batch. What it
    adds across their seams is then taken off, which is cheaper than padding each signal.
    The result is (channels of `first`, lags, channels of `second`).
    """
    ((before, after),), length = padding, first.shape[1]

    def seams(lag: int) -> Array:
        if lag < 0:
            return jnp.tensordot(first[:-1, lag:], second[1:, :-lag], ((0, 1), (0, 1)))
        return jnp.tensordot(first[1:, :lag], second[:-1, length - lag :], ((0, 1), (0, 1)))

    joined, taps = first.reshape(-1, first.shape[2]), second.reshape(-1, 1, second.shape[2])
    if before == after == 0:  # XLA is quicker with the rows as channels than as taps.
        return correlate(joined.T[:, None], taps.swapaxes(0, 1), padding)
    extra = jnp.stack([seams(lag) for lag in range(-before, after + 1)], 1)
    return correlate(joined.T[..., None], taps, padding) - extra


direct.defvjp(lambda x, w, padding: (_forward(x, w, padding), (x, w)), _backward)
