"""Every setting with its default, and the rules that values must meet."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from ml_collections import ConfigDict

from jaxda.errors import UserError, unknown

Config: TypeAlias = ConfigDict
MAX_SEEDS = 100_000


def defaults() -> Config:
    """MCD_OC at the paper's size, on simulated bearings."""
    settings = {
        "method": "mcd_oc",
        "source": "1",  # Domain names; "1,2" pools two.
        "target": "2",
        "seed": 0,
        "num_seeds": 1,  # Seeds count up from `seed`.
        "compare": False,  # Also train source_only, and show it beside the method.
        "monitor": False,  # Score and keep every epoch, so that a rule can choose among them.
        "data": {
            "name": "simulated",
            # Rows of each domain to use, as "column=value,value;column=value".
            "source_filter": "",
            "target_filter": "split=train",
            "test_filter": "split=test",
            "validation_filter": "",  # Source rows to hold out. Empty: none.
            "history": 5,  # Snapshots in a window.
        },
        "model": {
            "filters": (80, 160, 320),
            "kernels": (7, 5, 3),
            "pools": (8, 8, 4),
            "hidden": 1440,
            "head": (128, 32),
            "dropout": 0.5,
            "cosine_orthogonality": False,
            "shared_statistics": False,  # mcd, mcd_oc: test with both domains' batch statistics.
        },
        "train": {
            "epochs": 40,
            "steps_per_epoch": 0,  # 0: one pass over the source.
            "batch_size": 50,
            "learning_rate": 2e-4,
        },
        "weights": {
            "head_discrepancy": 1.0,  # α
            "feature_discrepancy": 1.0,  # β
            "orthogonality": 1e-4,  # γ
            "mmd": 0.01,
            "coral": 1000.0,
            "domain": 0.1,
        },
        # How a run is carried out. Nothing here is part of its identity.
        "runtime": {
            "checkpoint_seconds": 60.0,
            "data_parallel": False,  # Split each batch over the devices, in place of the seeds.
            "tensorboard": False,
        },
    }
    return ConfigDict(settings).lock()


def is_defining(name: str) -> bool:
    """Whether this setting is part of a run's identity."""
    return name not in ("num_seeds", "compare") and not name.startswith("runtime.")


def is_traced(name: str) -> bool:
    """Whether one compiled program serves every value of this setting."""
    return name == "train.learning_rate" or name.startswith("weights.")


def flatten(settings: Mapping[str, Any] | Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names with their values."""
    for name, value in settings.items():
        if isinstance(value, Mapping | ConfigDict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def override(config: Config, changes: Mapping[str, Any]) -> Config:
    """A copy with the dotted settings changed. A value may be the text of a command line."""
    current = dict(flatten(config))
    changed = config.copy_and_resolve_references()
    for name, value in changes.items():
        if name not in current:
            raise unknown("setting", name, current)
        changed.update_from_flattened_dict({name: _convert(name, value, current[name])})
    return changed


def with_preset(config: Config, preset: str, **presets: Mapping[str, Any]) -> Config:
    """Applies the preset named in `file.py:preset`. "full", or none, changes nothing."""
    choices = {"full": {}, **presets}
    if (preset or "full") not in choices:
        raise unknown("preset", preset, choices)
    return override(config, choices[preset or "full"])


def _convert(name: str, value: Any, like: Any) -> Any:
    """Values pass through their text, so that files and command lines follow one rule."""
    text = str(value).strip()
    try:
        if isinstance(like, bool):
            return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
        if isinstance(like, tuple):
            return tuple(int(part) for part in text.strip("()[]").split(",") if part.strip())
        return type(like)(text)
    except (KeyError, ValueError):
        kinds = {bool: "true or false", int: "a whole number", tuple: "whole numbers, as in 8,16"}
        raise UserError(
            f"{name} must be {kinds.get(type(like), 'a number')}, not {value!r}."
        ) from None


Rule = tuple[Callable[[Any], bool], str]


def _between(low: int, high: int) -> Rule:
    return lambda value: low <= value <= high, f"from {low} to {high:,}"


_SIZES: Rule = (lambda sizes: all(1 <= n <= 65_536 for n in sizes), "sizes from 1 to 65,536")
_NOT_NEGATIVE: Rule = (lambda value: 0 <= value < math.inf, "0 or more")
# By setting, or by the group that it is in.
_RULES: dict[str, Rule] = {
    "seed": _between(0, 2_000_000_000),
    "num_seeds": _between(1, MAX_SEEDS),
    "data.history": _between(1, 1000),
    "model.filters": _SIZES,
    "model.kernels": _SIZES,
    "model.pools": _SIZES,
    "model.head": _SIZES,
    "model.hidden": _between(1, 16_384),
    "model.dropout": (lambda value: 0 <= value < 1, "at least 0 and below 1"),
    "train.epochs": _between(1, 10_000),
    "train.steps_per_epoch": _between(0, 100_000),
    "train.batch_size": _between(2, 16_384),
    "train.learning_rate": (lambda value: 0 < value < math.inf, "above 0"),
    "weights": _NOT_NEGATIVE,
    "runtime.checkpoint_seconds": _NOT_NEGATIVE,
}


def check_values(config: Config) -> None:
    settings = dict(flatten(config))
    if missing := [name for name, _ in flatten(defaults()) if name not in settings]:
        raise UserError(f"The config lacks {', '.join(missing)}. Change defaults() one by one.")
    for name, value in settings.items():
        rule = _RULES.get(name) or _RULES.get(name.partition(".")[0])
        if rule and not rule[0](value):
            raise UserError(f"{name} is {value}. Valid choices: {rule[1]}.")
    model = config.model
    if not len(model.filters) == len(model.kernels) == len(model.pools):
        raise UserError("model.filters, model.kernels and model.pools need one entry per block.")
