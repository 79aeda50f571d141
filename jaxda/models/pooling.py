"""Pools that do not overlap, over signals or images with their channels last."""

import itertools
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


def pools(x: Array, size: int) -> Array:
    """Each axis of space as two: the pools, and the places in a pool. A remainder is dropped."""
    sizes = [(length // min(size, length), min(size, length)) for length in x.shape[1:-1]]
    kept = x[:, *(slice(count * places) for count, places in sizes)]
    return kept.reshape(len(x), *itertools.chain(*sizes), x.shape[-1])


def max_pool(x: Array, size: int) -> Array:
    return x if size == 1 else _greatest(pools(x, size))


def _places(pooled: Array) -> tuple[int, ...]:
    return tuple(range(2, pooled.ndim, 2))


@jax.custom_vjp
def _greatest(pooled: Array) -> Array:
    # Keep this a reduction. Given a maximum over slices, XLA on CPU (jax 0.10) writes the gradient
    # over its input while it still reads the slices, and the result is silently wrong.
    return pooled.max(_places(pooled))


def _share_among_winners(saved: tuple[Array, Array], gradient: Array) -> tuple[Array]:
    pooled, best = saved
    places = _places(pooled)
    best, gradient = (jnp.expand_dims(x, places) for x in (best, gradient))
    won = pooled == best
    if pooled.size == 2 * best.size:  # Counting would write `won` out whole.
        winners = 1 + (pooled.min(places, keepdims=True) == best)
    else:
        winners = won.sum(places, pooled.dtype, keepdims=True)
    return (jnp.where(won, jnp.where(winners > 1, gradient / winners, gradient), 0),)


_greatest.defvjp(lambda pooled: (best := _greatest(pooled), (pooled, best)), _share_among_winners)


def mean_pool(x: Array, size: int) -> Array:
    """Of signals."""
    return _mean(pools(x, size), min(size, x.shape[1]))


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def _mean(pooled: Array, size: int) -> Array:
    """A sum of slices joins the operations before it, where a reduction would have them stored."""
    return sum(jnp.unstack(pooled, axis=2), jnp.zeros((), pooled.dtype)) / size


_mean.defvjp(
    lambda pooled, size: (_mean(pooled, size), None),
    lambda size, _, gradient: (jnp.repeat(gradient[:, :, None] / size, size, 2),),
)
