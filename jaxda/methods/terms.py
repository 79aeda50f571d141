"""Weighted loss terms that pull the source's and the target's features together."""

from collections.abc import Callable
from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxda import losses
from jaxda.methods.protocol import Metrics, Tree
from jaxda.models import Discriminator


class Features(NamedTuple):
    """What a term sees of one step."""

    source: Array
    target: Array
    progress: Array


class Term(NamedTuple):
    """`loss(params, features)` gives the weighted loss and what to log.

    `module` is a network of the term's own, on features. Its parameters train with the rest.
    """

    loss: Callable[[Tree, Features], tuple[Array, Metrics]]
    module: nn.Module | None = None


def ramp(progress: Array) -> Array:
    """From 0 to nearly 1, so that alignment starts once the features mean something."""
    return 2 / (1 + jnp.exp(-10 * progress)) - 1


def distance(name: str, measure: Callable[[Array, Array], Array], weight: Array) -> Term:
    """Any `measure(source, target)`, ramped up to `weight`."""

    def loss(_: Tree, features: Features) -> tuple[Array, Metrics]:
        value = measure(features.source, features.target)
        return weight * ramp(features.progress) * value, {name: value}

    return Term(loss)


def orthogonality(weight: Array, cosine: bool) -> Term:
    def loss(_: Tree, features: Features) -> tuple[Array, Metrics]:
        value = losses.orthogonality(features.target, cosine=cosine)
        return weight * value, {"orthogonality": value}

    return Term(loss)


def adversarial(weight: Array) -> Term:
    """A discriminator that learns at full rate, behind a reversal ramped up to `weight`."""
    discriminator = Discriminator()

    def loss(params: Tree, features: Features) -> tuple[Array, Metrics]:
        scale = weight * ramp(features.progress)
        source, target = (
            jnp.asarray(discriminator.apply(params, losses.gradient_reversal(x, scale)))
            for x in (features.source, features.target)
        )
        value = losses.domain_loss(source, target)
        accuracy = (jnp.mean(source > 0) + jnp.mean(target <= 0)) / 2
        return value, {"domain": value, "domain_accuracy": accuracy}

    return Term(loss, discriminator)
