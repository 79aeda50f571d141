"""The values that each setting may take."""

import math
from collections.abc import Callable
from typing import Any

from jaxda.config import Config, defaults, flatten
from jaxda.errors import UserError

MAX_SEEDS = 100_000

Rule = tuple[Callable[[Any], bool], str]


def _between(low: int, high: int) -> Rule:
    return lambda value: low <= value <= high, f"from {low} to {high:,}"


def _one_of(*choices: str) -> Rule:
    return lambda value: value in choices, ", ".join(choices)


def _is_encoding(name: str) -> bool:
    try:
        return bool("a".encode(name))
    except LookupError:
        return False


_SHARE: Rule = (lambda value: 0 <= value < 1, "at least 0 and below 1")
_SIZES: Rule = (lambda sizes: all(1 <= n <= 65_536 for n in sizes), "sizes from 1 to 65,536")
_NOT_NEGATIVE: Rule = (lambda value: 0 <= value < math.inf, "0 or more")
# By setting, or by the group that it is in.
_RULES: dict[str, Rule] = {
    "seed": _between(0, 2_000_000_000),
    "num_seeds": _between(1, MAX_SEEDS),
    "data.encoding": (_is_encoding, "an encoding that Python knows, such as utf-8 or gbk"),
    "data.goal": _one_of("diagnosis", "rul"),
    "data.sample_rate": _between(0, 10**8),
    "data.max_samples": _between(0, 10**9),
    "data.window": _between(16, 2**20),
    "data.seconds": _between(0, 60),
    "data.healthy_share": _SHARE,
    "data.target_noise": _between(0, 10**6),
    "data.augment": _one_of("noise", "speed", ""),
    "data.shots": _between(0, 10_000),
    "data.step": _between(0, 10**9),
    "data.target_step": _between(0, 10**9),
    "data.split": _one_of("time", "random"),
    "data.test_share": (lambda value: 0 < value < 1, "above 0 and below 1"),
    "data.scaling": _one_of("none", "minmax", "zscore", "standard"),
    "data.history": _between(1, 1000),
    "model.filters": _SIZES,
    "model.kernels": _SIZES,
    "model.pools": _SIZES,
    "model.head": _SIZES,
    "model.hidden": _between(1, 16_384),
    "model.width": (lambda value: 0 < value <= 16, "above 0, up to 16"),
    "model.blocks": _between(1, 8),
    "model.attention": _one_of("last", "between", "none"),
    "model.statistics": _one_of("joint", "apart"),
    "model.scales": _SIZES,
    "model.dropout": _SHARE,
    "model.discriminator": _SIZES,
    "model.discriminator_dropout": _SHARE,
    "model.joint_layers": _between(1, 8),
    "model.weighting": _one_of("matched", "mass", "relative", "inverse", "none"),
    "model.target_count": _between(0, 1000),
    "model.branch": _between(1, 65_536),
    "model.styled_blocks": _between(1, 64),
    "model.components": _between(1, 65_536),
    "train.epochs": _between(1, 10_000),
    "train.steps_per_epoch": _between(0, 100_000),
    "train.batch_size": _between(2, 16_384),
    "train.learning_rate": (lambda value: 0 < value < math.inf, "above 0"),
    "train.weight_decay": _NOT_NEGATIVE,
    "train.precision": _one_of("float32", "bfloat16"),
    "train.pretrain": _SHARE,
    "weights.confidence": _between(0, 1),
    "weights.style_chance": _between(0, 1),
    "weights.transferability": _between(0, 1),
    "weights": _NOT_NEGATIVE,
    "runtime.checkpoint_seconds": _NOT_NEGATIVE,
}


def rule_for(name: str) -> Rule:
    return _RULES.get(name) or _RULES.get(name.partition(".")[0], (lambda value: True, "any"))


def check_values(config: Config) -> None:
    settings = dict(flatten(config))
    if missing := [name for name, _ in flatten(defaults()) if name not in settings]:
        raise UserError(f"The config lacks {', '.join(missing)}. Change defaults() one by one.")
    for name, value in settings.items():
        allows, choices = rule_for(name)
        if not allows(value):
            raise UserError(f"{name} is {value}. Valid choices: {choices}.")
    model = config.model
    if not len(model.filters) == len(model.kernels) == len(model.pools):
        raise UserError("model.filters, model.kernels and model.pools need one entry per block.")
