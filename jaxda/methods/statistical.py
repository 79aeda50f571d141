"""Methods that train on the source alone, and adapt through the target's statistics."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.losses.arrays import matmul, nonzero
from jaxda.methods import network
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Batch, Method, Metrics, Setup, State


def adabn(setup: Setup) -> Method:
    """Li et al. (2017): source-only weights, with the target's running statistics."""
    plain = align(setup)

    def step(state: State, batch: Batch, key: Array, progress: Array) -> tuple[State, Metrics]:
        stepped, metrics = plain.step(state, batch, key, progress)
        extractor = stepped.params["extractor"]
        _, stats = network.extract(setup, extractor, state.batch_stats, batch.target, key)
        return stepped._replace(batch_stats=stats), metrics

    return plain._replace(step=step)


class Projected(nn.Module):
    """An extractor whose features pass an affine map that gradients do not train."""

    inner: nn.Module

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        features = jax.tree.leaves(self.inner(x, train))[-1]
        centre = self.variable("batch_stats", "centre", jnp.zeros, features.shape[1])
        matrix = self.variable("batch_stats", "matrix", jnp.eye, features.shape[1])
        return (features - centre.value) @ matrix.value


def tca(setup: Setup) -> Method:
    """Pan et al. (2011): before each epoch, the features' transfer components are found anew."""
    projected = setup._replace(extractor=Projected(setup.extractor))

    def refresh(state: State, batch: Batch) -> State:
        params = {"extractor": state.params["extractor"].get("inner", {})}
        inner = State(params, state.batch_stats.get("inner", {}), ())
        source, target = (network.embed(setup, inner, x) for x in (batch.source, batch.target))
        options = setup.options.components, setup.weights["tca_ridge"]
        centre, matrix = transfer_components(source, target, *options)
        return state._replace(batch_stats=state.batch_stats | {"centre": centre, "matrix": matrix})

    return align(projected)._replace(refresh=refresh)


def transfer_components(
    source: Array, target: Array, count: int, ridge: Array
) -> tuple[Array, Array]:
    """Linear TCA: the `count` directions w with the most wᵀSw / wᵀ(ddᵀ + ridge · I)w.

    S is the pooled covariance and d the gap between the means. Returns the pooled mean, and a
    square matrix that embeds those directions: unlike eigenvectors it cannot flip between epochs.
    """
    pooled, gap = jnp.concatenate([source, target]), source.mean(0) - target.mean(0)
    length = jnp.sum(gap**2)
    shrink = 1 - jnp.sqrt(ridge / nonzero(ridge + length))
    whiten = jnp.eye(len(gap)) - shrink * jnp.outer(gap, gap) / nonzero(length)
    centred = matmul(pooled - pooled.mean(0), whiten)
    directions = jnp.linalg.eigh(matmul(centred.T, centred)).eigenvectors[:, -count:]
    return pooled.mean(0), matmul(whiten, matmul(directions, directions.T))
