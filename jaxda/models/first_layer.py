"""Convolution of one-channel signals, whose output is a network's largest array.

On CPU its memory traffic is a large cost. So the batch statistics come from the input, and under a
long pool the unpooled output is never built. There the signals are cut into tiles, each holding the
samples that one pool depends on: `tiles` is (pool + kernel - 1, pools), and `weights` is
(kernel, filters).
"""

import functools
import operator

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models.convolution import as_product, conv, same_padding
from jaxda.models.pooling import max_pool


def moments(x: Array, weights: Array, stride: int) -> tuple[Array, Array]:
    """The output is linear in the patches, so its moments follow from theirs: w·m and w·Cw."""
    patches, matrix = as_product(x.astype(weights.dtype), weights, stride)
    centre = patches.mean(0)
    covariance = jnp.tensordot(patches, patches, (0, 0)) / len(patches) - jnp.outer(centre, centre)
    means = (centre @ matrix).reshape(-1, weights.shape[-1])
    variances = jnp.sum(matrix * (covariance @ matrix), 0).reshape(means.shape)
    return means.mean(0), jnp.maximum(variances.mean(0), 0) + means.var(0)


def conv_pool(x: Array, weights: Array, pool: int, stride: int) -> Array:
    if x.ndim > 3 or stride > 1 or pool <= 2 or x.shape[1] % pool:
        return max_pool(conv(x, weights, stride), pool)
    padded, length = jnp.pad(x[..., 0], ((0, 0), *same_padding(x, weights, 1))), x.shape[1]
    starts = range(pool + len(weights) - 1)
    tiles = jnp.stack([padded[:, i : i + length - pool + 1 : pool].ravel() for i in starts])
    return _pooled(tiles, weights[:, 0]).reshape(len(x), length // pool, -1)


def _forward(tiles: Array, weights: Array) -> tuple[Array, tuple[Array, Array, Array]]:
    shape = tiles.shape[1], weights.shape[1]

    def output(place: int) -> Array:
        products = (tiles[place + tap, :, None] * w for tap, w in enumerate(weights))
        return functools.reduce(operator.add, products)

    def compute() -> tuple[Array, Array]:
        best, winners = output(0), jnp.zeros(shape, "int32")
        for place in range(1, len(tiles) - len(weights) + 1):
            candidate = output(place)
            winners = jnp.where(candidate > best, place, winners)
            best = jnp.maximum(best, candidate)
        return best, winners

    def invalid() -> tuple[Array, Array]:
        return jnp.full(shape, jnp.nan, jnp.result_type(tiles, weights)), jnp.zeros(shape, "int32")

    # XLA would compute this layer again inside every operation that reads it. On CPU it fuses
    # through `optimization_barrier`, but not through a branch.
    pooled, winners = jax.lax.cond(jnp.isnan(tiles[:, 0]).all(), invalid, compute)
    return pooled, (tiles, weights, winners)


def _backward(saved: tuple[Array, Array, Array], gradient: Array) -> tuple[Array, Array]:
    tiles, weights, winners = saved
    kernel = len(weights)
    places = range(len(tiles) - kernel + 1)

    def under_winners(tap: int) -> Array:
        samples = tiles[tap, :, None]
        for place in places[1:]:
            samples = jnp.where(winners == place, tiles[place + tap, :, None], samples)
        return samples

    by_weights = jnp.stack([(under_winners(tap) * gradient).sum(0) for tap in range(kernel)])
    by_tiles = jnp.zeros_like(tiles)  # Dropped by the compiler unless someone asks for it.
    for place in places:
        won = jnp.where(winners == place, gradient, 0)
        by_tiles = by_tiles.at[place : place + kernel].add(weights @ won.T)
    return by_tiles, by_weights


_pooled = jax.custom_vjp(lambda tiles, weights: _forward(tiles, weights)[0])
_pooled.defvjp(_forward, _backward)
