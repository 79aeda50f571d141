"""Methods that make one update a batch: the supervised loss plus a list of terms."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.methods import network
from jaxda.methods.protocol import Batch, Method, Metrics, Setup, State, Tree
from jaxda.methods.terms import Features, Term


def align(setup: Setup, *terms: Term) -> Method:
    """Both domains pass the extractor as one batch. With no terms the target is never read."""

    def init(key: Array, batch: Batch) -> State:
        params, stats = network.init(setup, key, batch.source, heads=1)
        features, _ = network.extract(setup, params["extractor"], stats, batch.source, key)
        keys = jax.random.split(jax.random.fold_in(key, 1000), len(terms))
        params["terms"] = [
            term.module.init(term_key, features) if term.module else {}
            for term, term_key in zip(terms, keys, strict=True)
        ]
        return State(params, stats, setup.optimizer.init(params))

    def step(state: State, batch: Batch, key: Array, progress: Array) -> tuple[State, Metrics]:
        extractor_key, head_key = jax.random.split(key)
        x = jnp.concatenate([batch.source, batch.target]) if terms else batch.source

        def loss(params: Tree) -> tuple[Array, tuple[Tree, Metrics]]:
            both, stats = network.extract(
                setup, params["extractor"], state.batch_stats, x, extractor_key
            )
            source, target = jnp.split(both, [len(batch.source)])
            total = network.task_loss(setup, params["heads"], source, batch.labels, head_key)
            metrics = {"task": total}
            for term, own in zip(terms, params["terms"], strict=True):
                value, logged = term.loss(own, Features(source, target, progress))
                total, metrics = total + value, metrics | logged
            return total, (stats, metrics)

        gradients, (stats, metrics) = jax.grad(loss, has_aux=True)(state.params)
        params, optimizer = network.descend(setup, state.params, state.optimizer, gradients)
        return State(params, stats, optimizer), metrics

    return Method(init, step, partial(network.predict, setup))
