"""For a target that lacks some classes: a weight from 0 to 1 for each, from unlabelled windows."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.losses import gaussians
from jaxda.losses.arrays import nonzero
from jaxda.losses.gaussians import Mixture
from jaxda.methods import network
from jaxda.methods.protocol import Batch, Setup, State

FLOOR = 0.02  # So that one wrong match is not final.
RIDGE = 0.01  # On each covariance, as a share of the source logits' variance.
MIN_SHARE = 0.05  # A smaller component counts in proportion to its size.
SHARPNESS = 4


def by_predictions(setup: Setup, state: State, batch: Batch) -> Array:
    """PADA (Cao et al., 2018): the target's mean prediction, scaled to a maximum of 1."""
    mean = network.predict(setup, state, batch.target)[0].mean(0)
    return mean / mean.max()


def by_mixtures(setup: Setup, state: State, batch: Batch) -> Array:
    """MWSAN: each head matches the target's clusters of logits to the source's classes."""
    if setup.options.weighting == "none":
        return jnp.ones(setup.objective.classes)
    features = network.embed(setup, state, jnp.concatenate([batch.source, batch.target]))
    logits = network.outputs(setup, state.params["heads"], features)
    if setup.options.match_softmax:
        # A class that has moved has smaller logits, which can lie nearer to another class's.
        logits = jax.nn.softmax(logits)
    options = setup.options.weighting, setup.options.target_count
    of_head = partial(match, *options, batch.labels)
    fused = jax.vmap(of_head)(*jnp.split(logits, [len(batch.source)], 1)).mean(0)
    # Half of the last weights stay, so that one bad fit cannot take a class out of training.
    is_first = jnp.all(state.memory == 1)
    kept = fused / fused.max() + jnp.where(is_first, 0, state.memory)
    return jnp.maximum(kept / kept.max(), FLOOR)


def match(weighting: str, count: int, labels: Array, source: Array, target: Array) -> Array:
    """One head's class weights, from its logits. With a `count` of 0, BIC chooses it."""
    classes, ridge = source.shape[1], RIDGE * source.var() + 1e-6
    known = gaussians.fit_components(source, jax.nn.one_hot(labels, classes), ridge)
    found = _clusters(target, count, ridge)
    similarity = (known.shares > 0) / (gaussians.wasserstein(found, known) + 1e-6)
    nearest = jax.nn.one_hot(similarity.argmax(1), classes)
    size = jnp.minimum(found.shares / MIN_SHARE, 1)[:, None]
    relative = (similarity / similarity.max(1, keepdims=True)) ** SHARPNESS
    weights = {
        "matched": _one_to_one(similarity * (found.shares > 0)[:, None], size[:, 0]),
        "inverse": (size * nearest * similarity).max(0),
        "relative": (size * relative).max(0),
        "mass": found.shares @ nearest / nonzero(known.shares),
    }[weighting]
    return weights / weights.max()


def _one_to_one(similarity: Array, sizes: Array) -> Array:
    """The closest pair of a component and a class is matched first, then the closest of the rest.

    A matched class gets its component's size whatever the distance. Weights that follow the
    distance or the predicted share make the class that has moved furthest count least.
    """

    def pair(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        left, weights = state
        component, chosen = jnp.unravel_index(left.argmax(), left.shape)
        weights = weights.at[chosen].max(jnp.where(left.max() > 0, sizes[component], 0))
        return left.at[component].set(0).at[:, chosen].set(0), weights

    return jax.lax.fori_loop(0, len(sizes), pair, (similarity, jnp.zeros_like(sizes)))[1]


def _clusters(logits: Array, count: int, ridge: Array) -> Mixture:
    """The mixture has a place for every class, and starts from the most predicted ones."""
    classes = logits.shape[1]
    rank = jnp.argsort(jnp.argsort(-jax.nn.softmax(logits).sum(0)))

    def fit(size: Array) -> gaussians.Fit:
        first = jnp.where(rank < size, logits, -jnp.inf).argmax(1)
        return gaussians.fit_mixture(logits, jax.nn.one_hot(first, classes), ridge, steps=10)

    fits = jax.vmap(fit)(jnp.array([count]) if count else jnp.arange(1, classes + 1))
    return jax.tree.map(lambda leaf: leaf[fits.bic.argmin()], fits.mixture)
