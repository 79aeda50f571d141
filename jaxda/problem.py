"""From a config to arrays: what training may see, and apart from it, what scores the result."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd

from jaxda.config import Config
from jaxda.data import frontends
from jaxda.data.catalogue import DATASETS
from jaxda.data.recordings import Dataset, remaining_life
from jaxda.data.tasks import Task, make_task
from jaxda.data.windows import Windows, histories
from jaxda.errors import UserError, unknown
from jaxda.evaluation import references, selection
from jaxda.training.batches import TrainingData


class Validation(NamedTuple):
    windows: Windows
    labels: np.ndarray
    importance: np.ndarray


@dataclass(frozen=True)
class Problem:
    training: TrainingData
    validation: Validation | None
    test: Windows
    test_rows: pd.DataFrame  # unit, time and label of each test window
    references: dict[str, np.ndarray]  # Predictions for the test windows, by reference row.
    description: dict[str, Any]  # For results.json.


class Snapshots(NamedTuple):
    task: Task
    signals: dict[str, np.ndarray]  # By role, for each that has rows.
    fingerprint: str
    simulated: bool


def task_key(config: Config) -> tuple[str, ...]:
    """The settings that decide which recordings a run reads."""
    data = config.data
    filters = data.source_filter, data.target_filter, data.test_filter, data.validation_filter
    return data.name, config.source, config.target, *filters


def open_task(name: str, *filters: str) -> tuple[Dataset, Task]:
    """Checks a `task_key`. No signal is read yet."""
    if name not in DATASETS:
        raise unknown("data set", name, DATASETS)
    dataset = DATASETS[name]()
    # Labels come from whole lives, before a filter can cut one short.
    table = dataset.table.assign(label=remaining_life(dataset.table))
    task = make_task(table.sort_values(["unit", "time"]), *filters)
    if pd.concat([task.source, task.validation, task.test])["label"].isna().any():
        raise UserError("Only lives that ended in failure can be a source or a test.")
    return dataset, task


def read_task(name: str, *filters: str) -> Snapshots:
    dataset, task = open_task(name, *filters)
    remaining = iter(dataset.read(pd.concat(task)))
    fingerprint, signals = hashlib.sha256(), {}
    for role, rows in task._asdict().items():
        if len(rows):
            signals[role] = np.stack([next(remaining) for _ in range(len(rows))])
            fingerprint.update(signals[role].data)
            fingerprint.update(repr(rows[["unit", "label"]].to_numpy().tolist()).encode())
    return Snapshots(task, signals, fingerprint.hexdigest(), dataset.simulated)


def prepare(config: Config) -> Problem:
    task, signals, fingerprint, simulated = read_task(*task_key(config))
    bins = signals["source"].shape[1] // 2
    if math.prod(config.model.pools) > bins:
        raise UserError(
            f"model.pools {config.model.pools} pool more than a spectrum's {bins} bins."
        )

    windows, bands = {}, {}
    for role, snapshots in signals.items():
        units = getattr(task, role)["unit"]
        windows[role] = histories(frontends.log_spectrum(snapshots), units, config.data.history)
        bands[role] = np.asarray(frontends.log_band_energies(snapshots))

    validation = None
    if not task.validation.empty:
        importance = selection.importance_weights(
            bands["source"], bands["target"], bands["validation"]
        )
        labels = task.validation["label"].to_numpy()
        validation = Validation(windows["validation"], labels, importance)

    labels = task.source["label"].to_numpy()
    ridge = references.ridge(bands["source"], labels, bands["test"], task.test["unit"].to_numpy())
    return Problem(
        TrainingData(
            windows["source"], jax.device_put(labels.astype(np.float32)), windows["target"]
        ),
        validation,
        windows["test"],
        task.test[["unit", "time", "label"]].reset_index(drop=True),
        {"constant": np.full(len(task.test), references.CONSTANT), "ridge": ridge},
        {
            "name": config.data.name,
            "simulated": simulated,
            "fingerprint": fingerprint,
            "units": {role: list(part["unit"].unique()) for role, part in task._asdict().items()},
            "windows": {role: len(part) for role, part in task._asdict().items()},
            "non_overlapping_test_windows": int(
                (task.test["unit"].value_counts() // config.data.history).sum()
            ),
        },
    )
