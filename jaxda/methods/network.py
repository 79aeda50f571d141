"""An extractor with one or more heads: the calls that every method makes on it."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxda.losses.arrays import weighted_mean
from jaxda.methods.protocol import Setup, State, Tree

INFERENCE_BATCH = 64
STATS = "batch_stats"


def init(setup: Setup, key: Array, x: Array) -> tuple[Tree, Tree]:
    """Parameters and running statistics. A seed starts every method from the same extractor."""
    layers, variables = setup.extractor.init_with_output(jax.random.fold_in(key, 0), x, False)
    features = jax.tree.leaves(layers)[-1]
    params = {
        "extractor": variables.get("params", {}),
        "heads": [
            head.init(jax.random.fold_in(key, 1 + i), features, False)["params"]
            for i, head in enumerate(setup.heads)
        ],
    }
    return params, variables.get("batch_stats", {})


def extract(
    setup: Setup, params: Tree, stats: Tree, x: Array, key: Array
) -> tuple[list[Array], Tree]:
    """In training: the extractor's layers, features last, and the new running statistics."""
    reduced = x.astype(jnp.bfloat16) if setup.options.precision == "bfloat16" else x
    layers, changed = setup.extractor.apply(
        {"params": params, STATS: stats}, reduced, True, rngs={"dropout": key}, mutable=STATS
    )
    return [layer.astype(x.dtype) for layer in jax.tree.leaves(layers)], changed.get(STATS, {})


def extract_both(
    setup: Setup, params: Tree, stats: Tree, source: Array, target: Array, key: Array
) -> tuple[list[Array], list[Array], Tree]:
    """Each domain's layers and the new running statistics, by `model.statistics`."""
    if setup.options.statistics == "joint":
        layers, stats = extract(setup, params, stats, jnp.concatenate([source, target]), key)
        return [x[: len(source)] for x in layers], [x[len(source) :] for x in layers], stats
    of_source, _ = extract(setup, params, stats, source, key)
    # Tests are on the target, so they use the statistics that normalised it.
    return of_source, *extract(setup, params, stats, target, jax.random.fold_in(key, 1))


def outputs(setup: Setup, heads: Tree, features: Array, key: Array | None = None) -> Array:
    """Each head's outputs, stacked. Dropout is on where there is a key."""

    def apply(i: int, head: Tree) -> Array:
        rngs = {} if key is None else {"dropout": jax.random.fold_in(key, i)}
        return jnp.asarray(setup.heads[i].apply({"params": head}, features, bool(rngs), rngs=rngs))

    return jnp.stack([apply(i, head) for i, head in enumerate(heads)])


def task_loss(setup: Setup, predicted: Array, labels: Array, weights: Array | None = None) -> Array:
    """The supervised loss of `outputs`, summed over the heads."""
    return weighted_mean(
        jax.vmap(setup.objective.loss, (0, None))(predicted, labels).sum(0), weights
    )


def embed(setup: Setup, state: State, x: Array) -> Array:
    """Features by the running statistics, a batch at a time."""
    variables = {"params": state.params["extractor"], "batch_stats": state.batch_stats}

    def of(batch: Array) -> Array:
        return jax.tree.leaves(setup.extractor.apply(variables, batch, False))[-1]

    if len(x) <= INFERENCE_BATCH:
        return of(x)
    filled = jnp.resize(x, (-(-len(x) // INFERENCE_BATCH), INFERENCE_BATCH, *x.shape[1:]))
    return jnp.concatenate(jax.lax.map(of, filled))[: len(x)]


def predict(setup: Setup, state: State, x: Array) -> tuple[Array, Array]:
    """From the mean of the heads."""
    features = embed(setup, state, x)
    mean = outputs(setup, state.params["heads"], features).mean(0)
    return setup.objective.prediction(mean), features


def start(setup: Setup, params: Tree, stats: Tree) -> State:
    """Each part has an optimiser state of its own, so that it can sit an update out."""
    return State(params, stats, {part: setup.optimizer.init(params[part]) for part in params})


def descend(setup: Setup, state: State, progress: Array, **gradients: Tree) -> State:
    """Updates the parts that are named."""
    params, optimizer = dict(state.params), dict(state.optimizer)
    for part, gradient in gradients.items():
        updates, optimizer[part] = setup.optimizer.update(gradient, optimizer[part], params[part])
        scaled = optax.tree.scale(setup.decay(progress), updates)
        params[part] = optax.apply_updates(params[part], scaled)
    return state._replace(params=params, optimizer=optimizer)
