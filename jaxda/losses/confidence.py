"""Losses on a classifier's own predictions, from logits of shape (batch, classes)."""

import chex
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.losses.arrays import matmul, nonzero


def entropy(logits: Array) -> Array:
    """The entropy of each row's softmax, in nats."""
    chex.assert_rank(logits, 2)
    return -jnp.sum(jax.nn.softmax(logits) * jax.nn.log_softmax(logits), 1)


def class_confusion(logits: Array, *, temperature: float = 2.5) -> Array:
    """Minimum class confusion: how much the predicted classes overlap (Jin et al., 2020).

    The mean off-diagonal row sum of the row-normalised PᵀWP, where P is the softmax at
    `temperature` and W weighs each row by 1 + exp(-entropy), with no gradient.
    """
    probs = jax.nn.softmax(logits / temperature)
    weights = jax.lax.stop_gradient(1 + jnp.exp(-entropy(logits / temperature)))
    overlap = matmul(probs.T * weights, probs)
    return jnp.mean((overlap.sum(1) - jnp.diag(overlap)) / nonzero(overlap.sum(1)))
