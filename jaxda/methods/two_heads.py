"""Maximum classifier discrepancy (Saito et al., 2018): three updates a batch."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda import losses
from jaxda.methods import network
from jaxda.methods.protocol import Batch, Method, Metrics, Setup, State, Tree
from jaxda.methods.terms import Term, View, side, strength


def disagree(setup: Setup, *terms: Term) -> Method:
    """Two heads learn to disagree on the target, and the extractor to reconcile them.

    The domains pass the extractor apart, each normalised by its own batch. The running statistics
    are the source's, or both domains' with `model.shared_statistics`. If `model.statistics` is
    "apart" they are the target's, as in every other method.

    Args:
        setup: The parts of the method. Its first head is used twice.
        *terms: Loss terms with no networks of their own, which join the extractor's update.

    Returns:
        The method.

    References:
        Saito et al., Maximum Classifier Discrepancy for Unsupervised Domain Adaptation, 2018.
    """
    if any(term.init for term in terms):
        raise ValueError("Terms with networks of their own work with `align` only.")
    setup = setup._replace(heads=setup.heads[:1] * 2)
    apart = setup.options.statistics == "apart"

    def init(key: Array, batch: Batch) -> State:
        return network.start(setup, *network.init(setup, key, batch.source))

    def task_loss(heads: Tree, features: Array, labels: Array, key: Array) -> Array:
        return network.task_loss(setup, network.outputs(setup, heads, features, key), labels)

    def discrepancy(heads: Tree, features: Array) -> Array:
        # Without dropout: its noise would drown the heads' real disagreement.
        first, second = setup.objective.probabilities(network.outputs(setup, heads, features))
        if setup.options.squared_discrepancy:
            return jnp.mean((first - second) ** 2)
        return losses.discrepancy(first, second)

    def learn(state: State, batch: Batch, key: Array, progress: Array) -> tuple[State, Metrics]:
        """1. Everything learns the source."""
        keys = jax.random.split(key, 5)

        def loss(params: Tree) -> tuple[Array, Tree]:
            layers, stats = network.extract(
                setup, params["extractor"], state.batch_stats, batch.source, keys[0]
            )
            return task_loss(params["heads"], layers[-1], batch.labels, keys[1]), stats

        (task, stats), gradients = jax.value_and_grad(loss, has_aux=True)(state.params)
        state = network.descend(setup, state._replace(batch_stats=stats), progress, **gradients)
        return state, {"task": task}

    def step(state: State, batch: Batch, key: Array, progress: Array) -> tuple[State, Metrics]:
        earlier = state.batch_stats
        state, learned = learn(state, batch, key, progress)
        keys, extractor = jax.random.split(key, 5), state.params["extractor"]
        stats = earlier if apart else state.batch_stats

        # The extractor stands still until the last update, so one target pass serves 2 and 3.
        source, _ = network.extract(setup, extractor, stats, batch.source, keys[2])
        of_target = partial(network.extract, setup, stats=stats, x=batch.target, key=keys[3])
        target, to_extractor, moved = jax.vjp(of_target, extractor, has_aux=True)
        if apart or setup.options.shared_statistics:
            state = state._replace(batch_stats=moved)

        # 2. The heads part on the target while they keep to the source.
        def head_loss(heads: Tree) -> Array:
            kept = task_loss(heads, source[-1], batch.labels, keys[4])
            return kept - setup.weights["head_discrepancy"] * discrepancy(heads, target[-1])

        by_heads = jax.grad(head_loss)(state.params["heads"])
        state = network.descend(setup, state, progress, heads=by_heads)

        # 3. The extractor moves the target to where the heads agree.
        def feature_loss(target: list[Array]) -> tuple[Array, Metrics]:
            heads = state.params["heads"]
            gap = discrepancy(heads, target[-1])
            total, metrics = setup.weights["feature_discrepancy"] * gap, {"discrepancy": gap}
            sides = side(setup, heads, source), side(setup, heads, target)
            for term in terms:
                value, logged = term.loss(
                    {}, View(*sides, batch.labels, strength(setup, progress), key)
                )
                total, metrics = total + value, metrics | logged
            return total, metrics

        by_target, metrics = jax.grad(feature_loss, has_aux=True)(target)
        state = network.descend(setup, state, progress, extractor=to_extractor(by_target)[0])
        return state, learned | metrics

    share = setup.options.pretrain
    pretrain = (share, learn) if share else None
    return Method(init, step, partial(network.predict, setup), pretrain=pretrain)
