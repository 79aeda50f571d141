"""Maximum classifier discrepancy (Saito et al., 2018): three updates a batch."""

from functools import partial

import jax
from jax import Array

from jaxda import losses
from jaxda.methods import network
from jaxda.methods.protocol import Batch, Method, Metrics, Setup, State, Tree
from jaxda.methods.terms import Features, Term


def disagree(setup: Setup, *terms: Term) -> Method:
    """Two heads learn to disagree on the target, and the extractor to reconcile them.

    `terms`, which have no networks of their own, join the extractor's update. The domains pass the
    extractor apart, and the target moves the running statistics only with `shared_statistics`.
    """
    if any(term.module for term in terms):
        raise ValueError("Terms with networks of their own work with `align` only.")

    def init(key: Array, batch: Batch) -> State:
        params, stats = network.init(setup, key, batch.source, heads=2)
        return State(params, stats, {part: setup.optimizer.init(params[part]) for part in params})

    def descend(state: State, **gradients: Tree) -> State:
        params, optimizer = dict(state.params), dict(state.optimizer)
        for part, gradient in gradients.items():
            params[part], optimizer[part] = network.descend(
                setup, params[part], optimizer[part], gradient
            )
        return State(params, state.batch_stats, optimizer)

    def discrepancy(heads: Tree, features: Array) -> Array:
        # Without dropout: its noise would drown the heads' real disagreement.
        first, second = setup.objective.probabilities(network.outputs(setup, heads, features))
        return losses.discrepancy(first, second)

    def step(state: State, batch: Batch, key: Array, progress: Array) -> tuple[State, Metrics]:
        keys = jax.random.split(key, 5)
        extract = partial(network.extract, setup, stats=state.batch_stats)

        # 1. Everything learns the source.
        def source_loss(params: Tree) -> tuple[Array, Tree]:
            source, stats = extract(params["extractor"], x=batch.source, key=keys[0])
            return network.task_loss(setup, params["heads"], source, batch.labels, keys[1]), stats

        (task, stats), gradients = jax.value_and_grad(source_loss, has_aux=True)(state.params)
        state = descend(state._replace(batch_stats=stats), **gradients)

        # The extractor stands still until the last update, so one target pass serves 2 and 3.
        source, _ = extract(state.params["extractor"], x=batch.source, key=keys[2])
        of_target = partial(extract, stats=stats, x=batch.target, key=keys[3])
        target, to_extractor, shared = jax.vjp(of_target, state.params["extractor"], has_aux=True)
        if setup.shared_statistics:
            state = state._replace(batch_stats=shared)

        # 2. The heads part on the target while they keep to the source.
        def head_loss(heads: Tree) -> Array:
            kept = network.task_loss(setup, heads, source, batch.labels, keys[4])
            return kept - setup.weights["head_discrepancy"] * discrepancy(heads, target)

        state = descend(state, heads=jax.grad(head_loss)(state.params["heads"]))

        # 3. The extractor moves the target to where the heads agree.
        def feature_loss(target: Array) -> tuple[Array, Metrics]:
            gap = discrepancy(state.params["heads"], target)
            total, metrics = setup.weights["feature_discrepancy"] * gap, {"discrepancy": gap}
            for term in terms:
                value, logged = term.loss({}, Features(source, target, progress))
                total, metrics = total + value, metrics | logged
            return total, metrics

        by_target, metrics = jax.grad(feature_loss, has_aux=True)(target)
        return descend(state, extractor=to_extractor(by_target)[0]), {"task": task} | metrics

    return Method(init, step, partial(network.predict, setup))
