"""One run as pure functions. `block` batches them over seeds and devices from outside."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxda.methods import Method, State
from jaxda.training.batches import TrainingData, Windows

# Builds a method from traced settings. Equal recipes share their compiled programs.
Recipe = Callable[[Mapping[str, Array]], Method]

# A loss this large has diverged even though it is finite: clipping would hide that in the score.
DIVERGED = 1e10
PREDICTION_BATCH = 64


class Carry(NamedTuple):
    """All that a run must remember, apart from its step number."""

    state: State
    sums: dict[str, Array]  # Of each metric, over the current epoch.
    diverged: dict[str, Array]  # For each metric, the first step at which it did, or 0.


class Span(NamedTuple):
    """Steps `start` to `stop`, all within the epoch that begins at `epoch_start`."""

    start: ArrayLike
    stop: ArrayLike
    epoch_start: ArrayLike
    total: ArrayLike


def start(method: Method, seed: Array, data: TrainingData) -> Carry:
    key = jax.random.fold_in(jax.random.key(seed), 0)
    batch = data.batch(jnp.zeros((2, 2), jnp.int32))
    state = method.init(key, batch)
    _, metrics = jax.eval_shape(method.step, state, batch, key, jnp.zeros(()))
    return Carry(
        state,
        {name: jnp.zeros((), jnp.float32) for name in metrics},
        {name: jnp.zeros((), jnp.int32) for name in metrics},
    )


def advance(
    method: Method, seed: Array, carry: Carry, data: TrainingData, rows: Array, span: Span
) -> Carry:
    """Runs a span of steps on the device. How a run is cut into spans changes no bit of it."""

    def one_step(step: Array, carry: Carry) -> Carry:
        key = jax.random.fold_in(jax.random.key(seed), step + 1)
        batch = data.batch(rows[step - span.epoch_start])
        state, metrics = method.step(carry.state, batch, key, step / span.total)
        sums, diverged = {}, {}
        for name, value in metrics.items():
            sums[name] = jnp.where(step == span.epoch_start, 0, carry.sums[name]) + value
            healthy = (jnp.abs(value) < DIVERGED) | (carry.diverged[name] > 0)
            diverged[name] = jnp.where(healthy, carry.diverged[name], step + 1)
        return Carry(state, sums, diverged)

    if (refresh := method.refresh) is not None:
        state = jax.lax.cond(
            span.start == span.epoch_start,
            lambda: refresh(carry.state, data.whole()),
            lambda: carry.state,
        )
        carry = carry._replace(state=state)
    # A scan whose length is traced: one program serves spans of any length.
    return jax.lax.fori_loop(span.start, span.stop, one_step, carry)


def predict(method: Method, state: State, windows: Windows) -> Array:
    """One prediction for each window, a batch at a time."""
    count = len(windows)
    batches = -(-count // PREDICTION_BATCH)
    rows = jnp.minimum(jnp.arange(batches * PREDICTION_BATCH), count - 1).reshape(batches, -1)
    predictions = jax.lax.map(lambda rows: method.predict(state, windows.take(rows)), rows)
    return predictions.reshape(-1, *predictions.shape[2:])[:count]
