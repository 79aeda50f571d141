"""Diagnosis: recordings are split in time, then cut into windows that each get a class."""

from collections.abc import Mapping
from dataclasses import replace

import jax
import numpy as np
import pandas as pd

from jaxda.config import Config
from jaxda.data import labels, splits
from jaxda.data.frontends import FrontEnd
from jaxda.data.tasks import Task
from jaxda.data.windows import Rows, Segments
from jaxda.errors import UserError
from jaxda.evaluation import selection
from jaxda.problems import reading
from jaxda.problems.problem import Card, Problem, Samples, Validation, check_pools
from jaxda.training.batches import TrainingData, Windows

SAMPLE = 512  # Windows of a role that a label-free score looks at.
MAX_WINDOWS = 5_000_000
MAX_INPUTS = 10**9  # Numbers, where the front end runs beforehand.


def prepare(config: Config, recordings: reading.Recordings) -> Problem:
    data, is_table = config.data, recordings.dataset.features
    rate, window = reading.common_rate(config, recordings), 1 if is_table else data.window
    signals = reading.at_rate(config, recordings, rate, window)
    scaling, channels = (
        "standard" if is_table else data.scaling,
        next(iter(signals.values())).shape[1],
    )
    front_end = FrontEnd(data.front_end, scaling, window, rate, channels)
    rows = _cut(config, recordings.task, signals, window)
    classes = labels.class_names(recordings.task)

    def indices(windows: pd.DataFrame) -> np.ndarray:
        return windows["label"].map(classes.index).to_numpy(np.int32)

    def segments(windows: pd.DataFrame) -> Windows:
        if scaling == "standard":
            return Rows(_inputs(front_end, signals, windows))
        return _segments(front_end, signals, windows)

    if scaling == "standard":
        unscaled = _inputs(front_end, signals, rows.source)
        front_end = front_end.fitted(unscaled)
        source: Windows = Rows(front_end.standardise(unscaled))
    else:
        source = segments(rows.source)
    if not is_table:
        check_pools(config, jax.eval_shape(source.take, np.zeros(1, int)).size // channels)

    few = Task(*(_spread(role) for role in rows))
    validation = None
    if len(few.validation):
        bands = replace(front_end, kind="bands", scaling="none", mean=(), deviation=())
        parts = (_inputs(bands, signals, role) for role in (few.source, few.target, few.validation))
        importance = selection.importance_weights(*(x.reshape(len(x), -1) for x in parts))
        validation = Validation(segments(few.validation), indices(few.validation), importance)

    counts = rows.source["label"].value_counts()
    description = reading.describe(config, recordings, rows) | {
        "split": data.split,
        "seconds_per_window": None if is_table else window / rate,
        "source_windows": {name: int(counts[name]) for name in classes},
        "non_overlapping_test_windows": splits.count_apart(rows.test, window),
    }
    return Problem(
        Card(front_end, classes),
        TrainingData(source, indices(rows.source), segments(rows.target)),
        validation,
        segments(rows.test),
        rows.test[["path", "start", "label"]],
        {},
        description,
        Samples(segments(few.source), indices(few.source), segments(few.target)),
    )


def _cut(config: Config, task: Task, signals: Mapping[int, np.ndarray], window: int) -> Task:
    data, lengths = config.data, {row: len(signal) for row, signal in signals.items()}
    step = 1 if window == 1 else data.step or window
    target_step = 1 if window == 1 else data.target_step or step
    if sum(lengths.values()) // min(step, target_step) > MAX_WINDOWS:
        raise UserError(f"The task has over {MAX_WINDOWS:,} windows. Raise data.step.")
    how = splits.Cutting(window, step, target_step, data.test_share, data.split == "random")
    rows = splits.cut(task, lengths, how)
    for role in ("source", "test"):
        wanted, found = (set(getattr(t, role)["label"].dropna()) for t in (task, rows))
        if absent := sorted(wanted - found):
            raise UserError(
                f"The class {absent[0]} is too short to give the {role} a window of its own. Add "
                "recordings, shorten the window, or mark whole recordings in a `split` column."
            )
    if rows.target.empty or rows.test.empty:
        raise UserError("The target is too short to give both training and the test a window.")
    return rows


def _spread(windows: pd.DataFrame) -> pd.DataFrame:
    return windows.iloc[np.linspace(0, len(windows) - 1, min(len(windows), SAMPLE)).astype(int)]


def _segments(
    front_end: FrontEnd, signals: Mapping[int, np.ndarray], windows: pd.DataFrame
) -> Segments:
    """Only the stretch of each recording that its windows cover goes to the device."""
    spans = windows.groupby("recording", sort=False)["start"].agg(["min", "max"])
    parts = [signals[row][low : high + front_end.window] for row, low, high in spans.itertuples()]
    offsets = np.cumsum([0, *map(len, parts[:-1])]) - spans["min"]
    starts = windows["start"] + windows["recording"].map(offsets)
    return Segments(np.concatenate(parts), starts.to_numpy(np.int32), front_end)


def _inputs(
    front_end: FrontEnd, signals: Mapping[int, np.ndarray], windows: pd.DataFrame
) -> np.ndarray:
    one = jax.eval_shape(front_end, np.zeros((1, front_end.channels, front_end.window), np.float32))
    if one.size * len(windows) > MAX_INPUTS:
        raise UserError(f"The task's inputs hold over {MAX_INPUTS:,} numbers. Raise data.step.")
    places = list(zip(windows["recording"], windows["start"], strict=True))
    return front_end.of_all(
        np.stack(
            [
                signals[row][at : at + front_end.window].T
                for row, at in places[i : i + front_end.batch]
            ]
        )
        for i in range(0, len(places), front_end.batch)
    )
