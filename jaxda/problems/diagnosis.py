"""Diagnosis: recordings are split in time, then cut into windows that each get a class."""

from collections.abc import Mapping
from dataclasses import replace

import jax
import numpy as np
import pandas as pd

from jaxda.card import Card
from jaxda.config import Config
from jaxda.data import augment, frontends, labels, splits
from jaxda.data.frontends import FrontEnd
from jaxda.data.inputs import inputs, segments
from jaxda.data.tasks import Task
from jaxda.data.windows import Rows, Segments
from jaxda.errors import UserError
from jaxda.evaluation import selection
from jaxda.methods import matching
from jaxda.problems import reading
from jaxda.problems.problem import Problem, Samples, Validation, check_pools
from jaxda.training.batches import SAMPLE, TrainingData

MAX_WINDOWS = 5_000_000
FITTED_WINDOWS = 1000  # About so many of each domain, where `data.seconds` fits the step.


def prepare(config: Config, recordings: reading.Recordings) -> Problem:
    data, task = config.data, recordings.task
    rate = reading.common_rate(config, recordings)
    window = (
        1 if recordings.dataset.features else reading.window_size(config, recordings.seconds, rate)
    )
    signals = dict(reading.at_rate(config, recordings, rate, window))
    for row in task.target.index.union(task.test.index) if data.target_noise else ():
        signals[row] = augment.noisy(np.random.default_rng(row), signals[row], data.target_noise, 0)
    scaling, channels = (
        "standard" if window == 1 else data.scaling,
        signals[task.source.index[0]].shape[1],
    )
    facts = frontends.known_facts(data.front_end, recordings.rows)
    front_end = FrontEnd(data.front_end, scaling, window, rate, channels, facts)
    rows, classes = _cut(config, task, signals, window), labels.class_names(task)

    def numbered(windows: pd.DataFrame) -> np.ndarray:
        return windows["label"].map(classes.index).to_numpy(np.int32)

    def on_device(windows: pd.DataFrame) -> Rows | Segments:
        if scaling == "standard":
            return Rows(front_end.standardise(inputs(front_end, signals, windows)))
        return segments(front_end, signals, windows)

    source: Rows | Segments | None = None
    source_labels = numbered(rows.source)
    changes = data.augment.split(",") if data.augment and window > 1 else []
    if scaling == "standard" or changes:
        copies = [inputs(front_end, signals, rows.source)]
        copies += [inputs(front_end, signals, rows.source, changes)] if changes else []
        front_end = front_end.fitted(unscaled := np.concatenate(copies))
        source, source_labels = (
            Rows(front_end.standardise(unscaled)),
            np.tile(source_labels, len(copies)),
        )
    source, target = source or on_device(rows.source), on_device(rows.target)
    training = TrainingData(source, source_labels, target)
    if window > 1:
        check_pools(config, jax.eval_shape(source.take, np.zeros(1, int)).size // channels)

    few_source, few_target = (_spread(len(x)) for x in (source, target))
    samples = Samples(
        source.subset(few_source), source_labels[few_source], target.subset(few_target)
    )
    novelty = None
    if config.model.reject:
        arrays = [x.take(np.arange(len(x))) for x in (samples.source, samples.target)]
        novelty = matching.novelty(
            arrays[0], samples.labels, arrays[1], len(classes), front_end.views()
        )

    validation = None
    if len(rows.validation):
        few = [
            role.iloc[_spread(len(role))] for role in (rows.source, rows.target, rows.validation)
        ]
        bands = replace(front_end, kind="bands", scaling="none", facts=(), mean=(), deviation=())
        energies = (inputs(bands, signals, role).reshape(len(role), -1) for role in few)
        importance = selection.importance_weights(*energies)
        validation = Validation(on_device(few[2]), numbered(few[2]), importance)

    counts = rows.source["label"].value_counts()
    description = reading.describe(config, recordings, rows) | {
        "split": data.split,
        "seconds_per_window": window / rate if window > 1 else None,
        "source_windows": {name: int(counts[name]) for name in classes},
        "non_overlapping_test_windows": splits.count_apart(rows.test, window),
    }
    description["windows"]["source"] = len(source)
    quietest = reading.quietest(signals[i] for i in task.source.index.union(task.target.index))
    card = Card(front_end, classes, quietest, novelty=jax.device_get(novelty))
    test, test_rows = on_device(rows.test), rows.test[["path", "start", "label"]]
    far = (
        np.asarray(jax.jit(matching.Novelty.__call__)(novelty, test.take(np.arange(len(test)))))
        if novelty
        else None
    )
    return Problem(card, training, validation, test, test_rows, {}, description, samples, far)


def _cut(config: Config, task: Task, signals: Mapping[int, np.ndarray], window: int) -> Task:
    data, lengths = config.data, {row: len(signal) for row, signal in signals.items()}

    def fitted(rows: pd.DataFrame) -> int:
        """The window times a power of two, so that windows laid end to end are among them."""
        wanted = sum(lengths[row] for row in rows.index) / FITTED_WINDOWS / window
        longest = min(lengths[row] for row in rows.index) / window / 4  # A split needs a few.
        return int(window * 2 ** np.ceil(np.log2(max(min(wanted, longest), 1 / 16))))

    step = data.step or (fitted(task.source) if data.seconds else window)
    target_step = data.target_step or (fitted(task.target) if data.seconds else step)
    step, target_step = (1, 1) if window == 1 else (step, target_step)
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
    if share := data.healthy_share:
        return rows._replace(
            target=labels.mostly_healthy(rows.target, share),
            test=labels.mostly_healthy(rows.test, share),
        )
    return rows


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, SAMPLE)).astype(int)
