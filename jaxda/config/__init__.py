"""Every setting with its default, and how to change one. A method's own are in its catalogue."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict as Config

from jaxda.config import session
from jaxda.errors import UserError, unknown
from jaxda.methods import catalogue


def defaults() -> Config:
    """MCD_OC at the paper's size, on simulated bearings."""
    settings = {
        "method": "mcd_oc",
        "source": "1",  # Domain names; "1,2" pools two.
        "target": "2",  # "none": no target signal is seen.
        "seed": 0,
        "num_seeds": 1,  # Seeds count up from `seed`.
        "compare": False,  # Also train source_only, and show it beside the method.
        "monitor": False,  # Score and keep every epoch, so that a rule can choose among them.
        "data": {
            "name": "simulated",
            "manifest": "",  # A CSV of your own recordings, in place of `name`.
            "encoding": "utf-8",  # Of the manifest and its text files.
            "goal": "rul",
            # Rows of each domain to use, as "column=value,value;column=value".
            "source_filter": "",
            "target_filter": "split=train",
            "test_filter": "split=test",
            "validation_filter": "",  # Source rows to hold out.
            "label": "label",  # The column that names the classes.
            "domain": "domain",  # The column that `source` and `target` name.
            "classes": "",  # Those to keep. Empty: all.
            "target_classes": "",  # Those that the target keeps, for a partial task.
            "unknown_classes": "",  # Those that the source loses, and the target keeps.
            "healthy_share": 0.0,  # Repeats the target's healthy windows up to this share.
            "target_noise": 0.0,  # White noise on the target, as a share of its power. 1 is 0 dB.
            "channels": "",  # In place of each recording's own.
            "sample_rate": 0.0,  # 0: the lowest among the task's recordings.
            "max_samples": 0,  # Of each recording, after resampling. 0: all.
            "window": 2560,  # Samples.
            "seconds": 0.0,  # Above 0: the longest window, which is then fitted to the data.
            "step": 0,  # Between the source's windows. 0: they do not overlap.
            "target_step": 0,  # 0: as in the source.
            "split": "time",
            "test_share": 0.2,
            "front_end": "log_spectrum",
            "scaling": "none",
            # "noise" adds a noisy copy of the source. "speed" plays it up to 4 % fast or slow.
            "augment": "",
            "shots": 0,  # Target windows of each class whose labels training may use.
            "history": 5,  # Remaining life: the snapshots in a window.
            "balance": False,  # Remaining life: each source life gives equally many windows.
            "trends": False,  # Remaining life: each frame sums up its unit's whole past.
        },
        "model": {
            "extractor": "conv_gru",
            # The sizes of conv_gru.
            "filters": (80, 160, 320),
            "kernels": (7, 5, 3),
            "pools": (8, 8, 4),
            "hidden": 1440,
            "width": 1.0,  # Scales the filters of every other extractor.
            "blocks": 2,  # densenet
            "attention": "last",  # densenet
            "head": (128, 32),  # Hidden layers.
            "scales": (),  # One head for each, with that width before the layers of `head`.
            "dropout": 0.5,
            # What normalises the target in training: a batch of both domains ("joint"), or its own
            # batch ("apart"), which mcd and mcd_oc always take.
            "statistics": "joint",
            "witness": False,  # Weigh each answer against fault lines, or observed degradation.
            "reject": False,  # Also answer "unknown" far from the source's inputs.
            **catalogue.OPTIONS,
        },
        "train": {
            "epochs": 40,
            "steps_per_epoch": 0,  # 0: one pass over the source.
            "batch_size": 50,
            "optimizer": "adam",
            "learning_rate": 2e-4,
            "schedule": "constant",
            "weight_decay": 0.0,
            "precision": "float32",  # Or bfloat16, for the extractor's layers in training.
            "pretrain": 0.0,  # The share of the epochs that see the source alone.
            "start_from": "",  # A stored run, whose weights, front end and classes this one takes.
            "ramp": True,  # Alignment rises to its weight, or else starts there.
        },
        "weights": dict(catalogue.WEIGHTS),
        # How a run is carried out. Nothing here is part of its identity.
        "runtime": {
            "checkpoint_seconds": 60.0,
            "data_parallel": False,  # Split each batch over the devices, in place of the seeds.
            "tensorboard": False,
            "figures": True,
            "definitions": "",  # The file with your own methods and extractors. Set on loading it.
        },
    }
    return Config(settings).lock()


def data_name(config: Config) -> str:
    return Path(config.data.manifest).stem if config.data.manifest else config.data.name


def is_defining(name: str) -> bool:
    """Whether this setting is part of a run's identity."""
    return name not in ("num_seeds", "compare") and not name.startswith("runtime.")


def is_traced(name: str) -> bool:
    """Whether one compiled program serves every value of this setting."""
    return name in ("train.learning_rate", "train.weight_decay") or name.startswith("weights.")


def prepares_data(name: str) -> bool:
    """Whether runs that differ in this setting need their data prepared apart."""
    # The novelty is fitted with the data, by the same matching that the cohesion weighs.
    return name == "weights.cohesion" or not (is_traced(name) or name == "num_seeds")


def flatten(settings: Mapping[str, Any] | Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names with their values."""
    for name, value in settings.items():
        if isinstance(value, Mapping | Config):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def override(config: Config, changes: Mapping[str, Any]) -> Config:
    """Changes settings by their dotted names.

    Args:
        config: The config to start from. It is not changed.
        changes: Such as `{"train.epochs": 5}`. A value may be the text of a command line.

    Returns:
        A copy with the changes.

    Raises:
        UserError: A name is unknown, or a value is of the wrong kind.
    """
    changed = config.copy_and_resolve_references()
    session.declare(changed, changes)
    current = dict(flatten(changed))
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
