"""Remaining life: a window is a unit's last few snapshots, each as one frame."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from jaxda.config import Config
from jaxda.data.frontends import FrontEnd
from jaxda.data.resampling import tiles
from jaxda.data.windows import histories
from jaxda.evaluation import references, selection
from jaxda.problems import reading
from jaxda.problems.problem import Card, Problem, Validation, check_pools
from jaxda.training.batches import TrainingData


def prepare(config: Config, recordings: reading.Recordings) -> Problem:
    task, data = recordings.task, config.data
    rate = reading.common_rate(config, recordings)
    signals = reading.at_rate(config, recordings, rate, data.window)
    channels = next(iter(signals.values())).shape[1]
    front_end = FrontEnd(data.front_end, data.scaling, data.window, rate, channels)
    roles = {role: rows for role, rows in task._asdict().items() if len(rows)}

    def frames_of(front_end: FrontEnd) -> dict[str, np.ndarray]:
        return {
            role: frames(front_end, [signals[i] for i in rows.index])
            for role, rows in roles.items()
        }

    inputs = frames_of(front_end)
    front_end = front_end.fitted(inputs["source"])
    windows = {
        role: histories(front_end.standardise(x), roles[role]["unit"], data.history)
        for role, x in inputs.items()
    }
    check_pools(config, inputs["source"].shape[1])
    bands = frames_of(replace(front_end, kind="bands", scaling="none", mean=(), deviation=()))

    validation = None
    if "validation" in roles:
        importance = selection.importance_weights(
            bands["source"], bands["target"], bands["validation"]
        )
        validation = Validation(
            windows["validation"], task.validation["label"].to_numpy(), importance
        )

    labels = task.source["label"].to_numpy()
    ridge = references.ridge(bands["source"], labels, bands["test"], task.test["unit"].to_numpy())
    apart = int((task.test["unit"].value_counts() // data.history).sum())
    return Problem(
        Card(front_end),
        TrainingData(windows["source"], labels.astype(np.float32), windows["target"]),
        validation,
        windows["test"],
        task.test[["unit", "time", "label"]].reset_index(drop=True),
        {"constant": np.full(len(task.test), references.CONSTANT), "ridge": ridge},
        reading.describe(config, recordings, task) | {"non_overlapping_test_windows": apart},
    )


def frames(front_end: FrontEnd, snapshots: Iterable[np.ndarray]) -> np.ndarray:
    """One row for each snapshot: the mean of the front end over the windows that tile it."""
    counts = []

    def whole(snapshot: np.ndarray) -> np.ndarray:
        counts.append(len(snapshot) // front_end.window)
        return snapshot[: counts[-1] * front_end.window]

    inputs = front_end.of_all(tiles(map(whole, snapshots), front_end.window, front_end.batch))
    inputs = inputs.reshape(len(inputs), -1)
    if len(inputs) == len(counts):
        return inputs
    starts = [0, *itertools.accumulate(counts[:-1])]
    return np.add.reduceat(inputs, starts) / np.array(counts, np.float32)[:, None]
