"""What a method is given, and what it must provide."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import optax
from jax import Array

Tree = Any
Metrics = dict[str, Array]


class Batch(NamedTuple):
    """One step's data. There is no field for target labels, so none can reach training."""

    source: Array
    labels: Array
    target: Array


class State(NamedTuple):
    params: Tree
    batch_stats: Tree
    optimizer: Tree


class Objective(NamedTuple):
    """What a head's outputs mean."""

    loss: Callable[[Array, Array], Array]  # of outputs and labels
    probabilities: Callable[[Array], Array]  # what two heads are compared on
    prediction: Callable[[Array], Array]


class Setup(NamedTuple):
    """The parts that a method is made from. It is built under `jit`, so `weights` are traced."""

    extractor: nn.Module
    head: nn.Module
    objective: Objective
    optimizer: optax.GradientTransformation
    weights: Mapping[str, Array]
    cosine_orthogonality: bool = False
    shared_statistics: bool = False


class Method(NamedTuple):
    """A way of training, as pure functions.

    init(key, batch) -> state
    step(state, batch, key, progress) -> state, scalar metrics; progress runs from 0 to 1
    predict(state, windows) -> predictions
    refresh(state, batch) -> state; optional, called before each epoch with all training windows
    """

    init: Callable[[Array, Batch], State]
    step: Callable[[State, Batch, Array, Array], tuple[State, Metrics]]
    predict: Callable[[State, Array], Array]
    refresh: Callable[[State, Batch], State] | None = None
