"""Loss terms with networks of their own, which learn to tell the domains apart."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from jaxda import losses
from jaxda.methods.protocol import Metrics, Setup, Tree
from jaxda.methods.terms import Side, Term, View
from jaxda.models import Perceptron

RowWeights = tuple[Array | None, Array | None]  # Of the source, and of the target.


def adversarial(
    setup: Setup,
    weight: Array,
    inputs: Callable[[Side], Array] = lambda side: side.features,
    weigh: Callable[[View], RowWeights] = lambda view: (None, None),
) -> Term:
    """A discriminator that learns at full rate, behind a reversal ramped up to `weight`."""
    adversary = discriminator(setup)

    def loss(params: Tree, view: View) -> tuple[Array, Metrics]:
        both = jnp.concatenate([inputs(view.source), inputs(view.target)])
        turned = losses.gradient_reversal(both, weight * view.strength)
        source, target = _logits(adversary, params, turned, view)
        value = losses.domain_loss(source, target, *weigh(view))
        accuracy = (jnp.mean(source > 0) + jnp.mean(target <= 0)) / 2
        return value, {"domain": value, "domain_accuracy": accuracy}

    return Term(loss, lambda key, view: adversary.init(key, inputs(view.source), False))


def dann(setup: Setup) -> Term:
    """The domain-adversarial loss on the features (Ganin et al., 2016)."""
    return adversarial(setup, setup.weights["domain"])


def conditional(setup: Setup, weight: Array) -> Term:
    """CDAN+E (Long et al., 2018): features times predictions, and confident rows count more."""

    def outer_product(side: Side) -> Array:
        product = jax.lax.stop_gradient(side.probs)[:, :, None] * side.features[:, None]
        return product.reshape(len(product), -1)

    def weigh(view: View) -> RowWeights:
        source, target = (
            1 + jnp.exp(-losses.entropy(s.outputs)) for s in (view.source, view.target)
        )
        return source, target

    return adversarial(setup, weight, outer_product, weigh)


def class_weighted(setup: Setup, weight: Array, instances: bool, floor: float = 0) -> Term:
    """A source row has its class's weight. With `instances` a target row has its expected one.

    A class at the weights' `floor` is left out, or it would slowly be drawn onto the target.
    """

    def weigh(view: View) -> RowWeights:
        assert view.class_weights is not None
        target = view.target.probs @ view.class_weights if instances else None
        return view.class_weights[view.labels] - floor, target

    return adversarial(setup, weight, weigh=weigh)


def judged(setup: Setup, weight: Array, weigh: Callable[[View, Array, Array], RowWeights]) -> Term:
    """`adversarial`, whose rows are weighed by the logits of a discriminator that is no adversary.

    That one's parameters come first.
    """
    judge = discriminator(setup)

    def init(key: Array, view: View) -> Tree:
        return [judge.init(k, view.source.features, False) for k in jax.random.split(key)]

    def loss(params: Tree, view: View) -> tuple[Array, Metrics]:
        both = jnp.concatenate([view.source.features, view.target.features])
        source, target = _logits(judge, params[0], jax.lax.stop_gradient(both), view)
        judging = losses.domain_loss(source, target)
        adversary = adversarial(setup, weight, weigh=lambda _: weigh(view, source, target))
        value, logged = adversary.loss(params[1], view)
        return judging + value, logged | {"importance": judging}

    return Term(loss, init)


def importance_weighted(setup: Setup, weight: Array) -> Term:
    """IWAN (Zhang et al., 2018): a source row counts as much as it looks like the target."""
    return judged(setup, weight, lambda view, source, target: (jax.nn.sigmoid(-source), None))


def margin_disparity(setup: Setup) -> Term:
    """MDD (Zhang et al., 2019): a second classifier takes the discriminator's place."""
    second = discriminator(setup).clone(outputs=setup.objective.classes)

    def loss(params: Tree, view: View) -> tuple[Array, Metrics]:
        both = jnp.concatenate([view.source.features, view.target.features])
        turned = losses.gradient_reversal(both, setup.weights["disparity"] * view.strength)
        logits = jnp.asarray(second.apply(params, turned, True, rngs={"dropout": view.key}))
        source, target = jnp.split(logits, [len(view.labels)])
        chosen = view.source.outputs.argmax(1), view.target.outputs.argmax(1)
        value = losses.margin_disparity(source, target, *chosen, margin=setup.weights["margin"])
        return value, {"disparity": value}

    return Term(loss, lambda key, view: second.init(key, view.source.features, False))


def taxonomy(weight: Array) -> Term:
    """TSDA's third player (Liu et al., 2023), which keeps two domains 1 apart in a plane."""
    taxonomist = Perceptron((32,), 2)

    def loss(params: Tree, view: View) -> tuple[Array, Metrics]:
        source, target = (
            jnp.asarray(taxonomist.apply(params, side.features, False))
            for side in (view.source, view.target)
        )
        apart = jnp.sqrt(jnp.sum((source - target) ** 2, 1) + 1e-12)
        value = jnp.mean((apart - 1) ** 2)
        return weight * view.strength * value, {"taxonomy": value}

    return Term(loss, lambda key, view: taxonomist.init(key, view.source.features, False))


def discriminator(setup: Setup) -> Perceptron:
    return Perceptron(setup.options.discriminator, 1, setup.options.discriminator_dropout)


def _logits(module: Perceptron, params: Tree, both: Array, view: View) -> list[Array]:
    logits = jnp.asarray(module.apply(params, both, True, rngs={"dropout": view.key}))
    return jnp.split(logits[:, 0], [len(view.labels)])
