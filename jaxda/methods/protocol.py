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
    memory: Tree = None  # What `refresh` has found, such as class weights.


class Objective(NamedTuple):
    """What a head's outputs mean."""

    loss: Callable[[Array, Array], Array]  # For each row, of outputs and labels.
    probabilities: Callable[[Array], Array]  # What two heads are compared on.
    prediction: Callable[[Array], Array]
    classes: int = 0  # 0 for remaining life.


class Options(NamedTuple):
    """The static choices that methods read, named as in a config's `model` and `train`."""

    cosine_orthogonality: bool
    shared_statistics: bool
    discriminator: tuple[int, ...]
    discriminator_dropout: float
    joint_layers: int
    subdomains: bool
    weighting: str
    instance_weights: bool
    target_count: int
    components: int
    pretrain: float
    ramp: bool
    precision: str
    views: tuple[tuple[int, float], ...]  # The size and weight of each part of the front end.


class Setup(NamedTuple):
    """The parts that a method is made from. It is built under `jit`, so `weights` are traced."""

    extractor: nn.Module
    heads: tuple[nn.Module, ...]
    objective: Objective
    optimizer: optax.GradientTransformation
    decay: Callable[[Array], Array | float]  # The share of the learning rate, by progress.
    weights: Mapping[str, Array]
    options: Options


Step = Callable[[State, Batch, Array, Array], tuple[State, Metrics]]


class Method(NamedTuple):
    """A way of training, as pure functions.

    init(key, batch) -> state
    step(state, batch, key, progress) -> state, metrics; progress runs from 0 to 1
    predict(state, windows) -> predictions, features
    refresh(state, batch) -> state; optional, before each epoch of `step`, on a sample of windows
    pretrain: optional; a share of the steps, and what takes the place of `step` for those
    """

    init: Callable[[Array, Batch], State]
    step: Step
    predict: Callable[[State, Array], tuple[Array, Array]]
    refresh: Callable[[State, Batch], State] | None = None
    pretrain: tuple[float, Step] | None = None
