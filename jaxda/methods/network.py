"""An extractor with one or more heads: the calls that every method makes on it."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxda.methods.protocol import Objective, Setup, State, Tree

REMAINING_LIFE = Objective(
    loss=lambda outputs, labels: jnp.mean((outputs - labels) ** 2),
    probabilities=jax.nn.sigmoid,
    prediction=lambda outputs: jnp.clip(outputs, 0, 1),
)


def init(setup: Setup, key: Array, x: Array, heads: int) -> tuple[Tree, Tree]:
    """Parameters and running statistics. A seed starts every method from the same extractor."""
    features, variables = setup.extractor.init_with_output(jax.random.fold_in(key, 0), x, False)
    params = {
        "extractor": variables["params"],
        "heads": [
            setup.head.init(jax.random.fold_in(key, 1 + i), features, False)["params"]
            for i in range(heads)
        ],
    }
    return params, variables.get("batch_stats", {})


def extract(setup: Setup, params: Tree, stats: Tree, x: Array, key: Array) -> tuple[Array, Tree]:
    """Features in training, and the running statistics after this batch."""
    features, changed = setup.extractor.apply(
        {"params": params, "batch_stats": stats},
        x,
        True,
        rngs={"dropout": key},
        mutable="batch_stats",
    )
    return features, changed.get("batch_stats", {})


def outputs(setup: Setup, heads: Tree, features: Array, key: Array | None = None) -> Array:
    """Each head's outputs, stacked. Dropout is on where there is a key."""

    def apply(i: int) -> Array:
        rngs = {} if key is None else {"dropout": jax.random.fold_in(key, i)}
        return jnp.asarray(setup.head.apply({"params": heads[i]}, features, bool(rngs), rngs=rngs))

    return jnp.stack([apply(i) for i in range(len(heads))])


def task_loss(setup: Setup, heads: Tree, features: Array, labels: Array, key: Array) -> Array:
    """The supervised loss, summed over the heads."""
    per_head = jax.vmap(setup.objective.loss, (0, None))
    return per_head(outputs(setup, heads, features, key), labels).sum()


def predict(setup: Setup, state: State, x: Array) -> Array:
    """From the mean of the heads, by the running statistics."""
    variables = {"params": state.params["extractor"], "batch_stats": state.batch_stats}
    features = jnp.asarray(setup.extractor.apply(variables, x, False))
    return setup.objective.prediction(outputs(setup, state.params["heads"], features).mean(0))


def descend(setup: Setup, params: Tree, optimizer: Tree, gradients: Tree) -> tuple[Tree, Tree]:
    updates, optimizer = setup.optimizer.update(gradients, optimizer, params)
    return optax.apply_updates(params, updates), optimizer
