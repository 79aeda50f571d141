"""From a config to a method: the sizes that a program is compiled for, and the values it traces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import flax.linen as nn

from jaxda.config import Config
from jaxda.config_files import definitions
from jaxda.data import frontends
from jaxda.data.frontends import FrontEnd
from jaxda.errors import UserError, unknown
from jaxda.methods import METHODS, NEED_CLASSES, REMAINING_LIFE, Method, Options, Setup, diagnosis
from jaxda.methods.optimizers import OPTIMIZERS, SCHEDULES, optimizer
from jaxda.models import EXTRACTORS, Perceptron, Regressor


@dataclass(frozen=True)
class Recipe:
    """The static part. Runs with equal recipes share one compilation."""

    method: Callable[[Setup], Method]
    extractor: nn.Module
    heads: tuple[nn.Module, ...]
    classes: int
    optimizer: str
    schedule: str
    options: Options

    def setup(self, settings: Mapping[str, Any]) -> Setup:
        objective = diagnosis(self.classes) if self.classes else REMAINING_LIFE
        descent = optimizer(self.optimizer, settings["learning_rate"], settings["weight_decay"])
        parts = self.extractor, self.heads, objective, descent, SCHEDULES[self.schedule]
        return Setup(*parts, settings, self.options)

    def __call__(self, settings: Mapping[str, Any]) -> Method:
        return self.method(self.setup(settings))


def make_recipe(config: Config, classes: int = 0, front_end: FrontEnd | None = None) -> Recipe:
    """With no `classes` it predicts remaining life."""
    model, train = config.model, config.train
    frontends.check(
        config.data.front_end, config.data.scaling, config.data.window, config.data.goal
    )
    method = _named("method", config.method, METHODS | definitions(config, "method"))
    if not classes and config.method in NEED_CLASSES and method is METHODS[config.method]:
        others = ", ".join(name for name in METHODS if name not in NEED_CLASSES)
        raise UserError(f"{config.method} needs classes. For remaining life there are: {others}.")
    own = definitions(config, "extractor")
    extractor = _named("extractor", model.extractor, EXTRACTORS | own)
    # Ready-made features have no order to convolve.
    if front_end and front_end.is_table and model.extractor not in ("none", *own):
        extractor = EXTRACTORS["dense"]
    _named("optimizer", train.optimizer, OPTIMIZERS)
    _named("schedule", train.schedule, SCHEDULES)

    hidden = [(scale, *model.head) for scale in model.scales] or [model.head]
    heads = tuple(
        Perceptron(widths, classes, model.dropout) if classes else Regressor(widths, model.dropout)
        for widths in hidden
    )
    # Pre-training ends with an epoch, and leaves at least one.
    pretrain = min(round(train.pretrain * train.epochs), train.epochs - 1) / train.epochs
    chosen = {
        **model,
        **train,
        "pretrain": pretrain,
        "views": front_end.views() if front_end else (),
    }
    options = Options(**{name: chosen[name] for name in Options._fields})
    return Recipe(
        method, extractor(model), heads, classes, train.optimizer, train.schedule, options
    )


def traced_settings(config: Config) -> dict[str, float]:
    rates = {name: config.train[name] for name in ("learning_rate", "weight_decay")}
    return rates | config.weights.to_dict()


def _named(kind: str, name: str, choices: Mapping[str, Any]) -> Any:
    if name not in choices:
        raise unknown(kind, name, choices)
    return choices[name]
