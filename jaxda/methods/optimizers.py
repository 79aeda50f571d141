"""Optimisers with PyTorch's conventions, in which the papers' rates were set, and schedules."""

from collections.abc import Callable
from functools import partial

import jax.numpy as jnp
import optax
from jax import Array

OPTIMIZERS: dict[str, Callable[[Array], optax.GradientTransformation]] = {
    "adam": optax.adam,
    "sgd": partial(optax.sgd, momentum=0.9),
    "rmsprop": partial(optax.rmsprop, decay=0.99, eps_in_sqrt=False),
}
# The share of the learning rate, by the progress of training.
SCHEDULES: dict[str, Callable[[Array], Array | float]] = {
    "constant": lambda progress: 1.0,
    "inverse": lambda progress: (1 + 10 * progress) ** -0.75,
    "steps": lambda progress: jnp.select([progress < 2 / 3, progress < 5 / 6], [1, 0.1], 0.01),
    "cosine": lambda progress: (1 + jnp.cos(jnp.pi * progress)) / 2,
}


def optimizer(name: str, rate: Array, weight_decay: Array) -> optax.GradientTransformation:
    """Weight decay is added to the gradient."""
    return optax.chain(optax.add_decayed_weights(weight_decay), OPTIMIZERS[name](rate))
