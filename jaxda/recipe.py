"""From a config to a method: the sizes that a program is compiled for, and the values it traces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import flax.linen as nn
import optax
from jax import Array

from jaxda.config import Config
from jaxda.errors import unknown
from jaxda.methods import METHODS, REMAINING_LIFE, Method, Setup
from jaxda.models import ConvGRU, Regressor


@dataclass(frozen=True)
class Recipe:
    """The static part. Runs with equal recipes share one compilation."""

    method: Callable[[Setup], Method]
    extractor: nn.Module
    head: nn.Module
    cosine_orthogonality: bool
    shared_statistics: bool

    def __call__(self, settings: Mapping[str, Array]) -> Method:
        optimizer = optax.adam(settings["learning_rate"])
        parts = self.extractor, self.head, REMAINING_LIFE, optimizer
        options = self.cosine_orthogonality, self.shared_statistics
        return self.method(Setup(*parts, settings, *options))


def make_recipe(config: Config) -> Recipe:
    if config.method not in METHODS:
        raise unknown("method", config.method, METHODS)
    model = config.model
    return Recipe(
        METHODS[config.method],
        ConvGRU(model.filters, model.kernels, model.pools, model.hidden),
        Regressor(model.head, model.dropout),
        model.cosine_orthogonality,
        model.shared_statistics,
    )


def traced_settings(config: Config) -> dict[str, float]:
    return {"learning_rate": config.train.learning_rate, **config.weights.to_dict()}
