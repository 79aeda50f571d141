"""Shape checks and guarded arithmetic that the losses share."""

import chex
import jax
import jax.numpy as jnp
from jax import Array


def check_features(source: Array, target: Array) -> None:
    chex.assert_rank([source, target], 2)
    chex.assert_equal_shape_suffix([source, target], 1)


def matmul(a: Array, b: Array) -> Array:
    """At full precision: the TF32 default of GPUs is too coarse for differences of products."""
    return jnp.matmul(a, b, precision="highest")


def nonzero(x: Array) -> Array:
    """1 in place of 0, for a denominator whose numerator vanishes with it."""
    return jnp.where(x == 0, 1, x)


def weighted_mean(values: Array, weights: Array | None) -> Array:
    """The weights carry no gradient. None weighs all rows alike."""
    if weights is None:
        return values.mean()
    chex.assert_equal_shape([values, weights])
    weights = jax.lax.stop_gradient(weights)
    return jnp.sum(values * weights) / nonzero(weights.sum())
