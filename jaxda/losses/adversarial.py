"""The pieces of two-player training."""

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxda.losses.arrays import weighted_mean


@jax.custom_vjp
def gradient_reversal(x: Array, scale: ArrayLike = 1.0) -> Array:
    """The identity, with its gradient multiplied by -scale (Ganin and Lempitsky, 2015)."""
    return x


gradient_reversal.defvjp(
    lambda x, scale: (x, scale),
    lambda scale, gradient: ((-scale * gradient).astype(gradient.dtype), None),
)


def domain_loss(
    source_logits: Array,
    target_logits: Array,
    source_weights: Array | None = None,
    target_weights: Array | None = None,
) -> Array:
    """A discriminator's binary cross-entropy, with the source as class 1 (Ganin et al., 2016).

    There is one logit per row. Each domain counts for half whatever its size and its rows' weights,
    so chance is log 2.
    """
    chex.assert_shape([source_logits, target_logits], (None,))
    source = weighted_mean(jax.nn.softplus(-source_logits), source_weights)
    return (source + weighted_mean(jax.nn.softplus(target_logits), target_weights)) / 2


def discrepancy(first: Array, second: Array) -> Array:
    """Mean absolute difference between two heads' probabilities (Saito et al., 2018)."""
    chex.assert_equal_shape([first, second])
    return jnp.abs(first - second).mean()
