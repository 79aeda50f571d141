"""From a config to arrays: what training may see, and apart from it, what scores the result."""

import hashlib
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


def open_task(config: Config) -> tuple[Dataset, Task]:
    """Checks the task's names. No signal is read yet."""
    data = config.data
    if data.name not in DATASETS:
        raise unknown("data set", data.name, DATASETS)
    dataset = DATASETS[data.name]()
    # Labels come from whole lives, before a filter can cut one short.
    table = dataset.table.assign(label=remaining_life(dataset.table)).sort_values(["unit", "time"])
    filters = data.source_filter, data.target_filter, data.test_filter, data.validation_filter
    return dataset, make_task(table, config.source, config.target, *filters)


def prepare(config: Config) -> Problem:
    dataset, task = open_task(config)
    if pd.concat([task.source, task.validation, task.test])["label"].isna().any():
        raise UserError("Only lives that ended in failure can be a source or a test.")

    rows = pd.concat(task)
    signals = iter(dataset.read(rows))
    fingerprint = hashlib.sha256()
    windows, bands = {}, {}
    for role, part in task._asdict().items():
        if part.empty:
            continue
        snapshots = np.stack([next(signals) for _ in range(len(part))])
        fingerprint.update(snapshots.data)
        fingerprint.update(
            part[["unit", "label"]].to_csv(index=False, lineterminator="\n").encode()
        )
        windows[role] = histories(
            frontends.log_spectrum(snapshots), part["unit"], config.data.history
        )
        bands[role] = np.asarray(frontends.log_band_energies(snapshots))

    bins = windows["source"].frames.shape[1]
    if np.prod(config.model.pools, dtype=float) > bins:
        raise UserError(
            f"model.pools {config.model.pools} pool more than the {bins} spectrum bins."
        )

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
            "simulated": dataset.simulated,
            "fingerprint": fingerprint.hexdigest(),
            "units": {role: list(part["unit"].unique()) for role, part in task._asdict().items()},
            "windows": {role: len(part) for role, part in task._asdict().items()},
            "non_overlapping_test_windows": int(
                (task.test["unit"].value_counts() // config.data.history).sum()
            ),
        },
    )
