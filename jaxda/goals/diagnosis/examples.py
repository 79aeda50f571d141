"""Diagnosis: recordings are split in time, then cut into windows that each get a class."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import jax
import numpy as np
import pandas as pd

from jaxda.config import Config
from jaxda.data import labels, splits
from jaxda.data.tasks import Task
from jaxda.errors import UserError
from jaxda.evaluation import selection
from jaxda.features import augment, frontends
from jaxda.features.band_range import BandRange
from jaxda.features.frontends import FrontEnd
from jaxda.features.inputs import Signals, for_model, inputs
from jaxda.features.inputs import check_size as check_inputs
from jaxda.features.windows import Rows, Segments
from jaxda.goals.card import Card
from jaxda.goals.diagnosis import hearing
from jaxda.goals.problem import Problem, Samples, Validation, check_pools
from jaxda.goals.recordings import (
    Recordings,
    common_rate,
    describe,
    front_end_for,
    levels,
    window_size,
)
from jaxda.methods import assignment
from jaxda.methods.catalogue import ORACLE
from jaxda.training.batches import SAMPLE, TrainingData, Windows

WINDOWS_NEEDED = 2  # So that a recording can be split in time.
MAX_WINDOWS = 5_000_000
FITTED_WINDOWS = 1000  # About so many of each domain, where `data.seconds` fits the step.


def prepare(config: Config, recordings: Recordings, start: Card | None) -> Problem:
    task, classes = recordings.task, labels.class_names(recordings.task)
    if start:
        classes = labels.stored_classes(task, start.classes, config.data.unknown_classes)
    front_end, signals = _front_end(config, recordings, start)
    rows = cut(config, task, {row: len(x) for row, x in signals.items()}, front_end.window)
    front_end, training, samples = _training(config, front_end, signals, rows, classes)
    test = for_model(front_end, signals, rows.test)
    if not front_end.is_table:
        one = jax.eval_shape(test.take, np.zeros(1, int))
        check_pools(config, one.size // front_end.channels)

    novelty = far = None
    if config.model.reject:
        novelty = _novelty(config, front_end, samples, len(classes), start)
        far = np.asarray(jax.jit(assignment.Novelty.__call__)(novelty, _whole(test)))
    band_range = None
    if not front_end.is_table:
        band_range, outside = _band_range(front_end, signals, rows)
        far = outside if far is None else np.maximum(far, outside)

    validation = None
    if len(rows.validation):
        held = rows.validation.iloc[_spread(len(rows.validation))]
        importance = _importance(front_end, signals, rows._replace(validation=held))
        windows = for_model(front_end, signals, held)
        validation = Validation(windows, _numbered(held, classes), importance)

    description = describe(config, recordings, rows)
    if training.labels is not None:
        counts = np.bincount(training.labels, minlength=len(classes)).tolist()
        description["windows"]["source"] = sum(counts)
        description["source_windows"] = dict(zip(classes, counts, strict=True))
    description |= {
        "split": config.data.split,
        "seconds_per_window": None if front_end.is_table else front_end.window / front_end.rate,
        "non_overlapping_test_windows": splits.count_apart(rows.test, front_end.window),
        "labelled_test_windows": int(rows.test["label"].notna().sum()),
    }
    quietest, loudest = levels(task, signals)
    card = Card(
        front_end, classes, quietest, novelty=novelty, loudest=loudest, band_range=band_range
    )
    test_rows = rows.test[["path", "start", "label"]]
    problem = Problem(card, training, validation, test, test_rows, {}, description, samples, far)
    if not (config.model.witness and front_end.views() and samples.source):
        return problem
    spread = _is_spread(config, front_end, samples, len(classes))
    given = config, recordings, front_end, signals, rows, samples, classes, spread
    found = hearing.testimony(*given)
    return replace(
        problem,
        card=replace(card, witness=asdict(found.witness)),
        references=found.references,
        description=description | found.about,
        weigh=found.weigh,
    )


def _is_spread(config: Config, front_end: FrontEnd, samples: Samples, classes: int) -> bool:
    if not (samples.source and samples.target):
        return False
    sample = _whole(samples.source), samples.labels, _whole(samples.target)
    found = assignment.matched(*sample, classes, front_end.views(), config.weights.cohesion)
    return bool(found.breadth > assignment.MIN_BREADTH)


def _numbered(windows: pd.DataFrame, classes: tuple[str, ...]) -> np.ndarray:
    """Any other class is "unknown", which comes after them."""
    numbers = {name: i for i, name in enumerate(classes)}
    return windows["label"].map(numbers).fillna(len(classes)).to_numpy(np.int32)


def _training(
    config: Config, front_end: FrontEnd, signals: Signals, rows: Task, classes: tuple[str, ...]
) -> tuple[FrontEnd, TrainingData, Samples]:
    """With the front end as it is fitted to the source."""
    if len(rows.source):
        front_end, source = _fit_source(config, front_end, signals, rows.source)
    target = for_model(front_end, signals, rows.target) if len(rows.target) else None
    unlabelled = target.subset(_spread(len(target))) if target else None
    if len(rows.source):
        known, few = np.resize(_numbered(rows.source, classes), len(source)), _spread(len(source))
        domains = np.resize(rows.source["domain"].factorize()[0].astype(np.int32), len(source))
        training = TrainingData(source, known, target, domains)
        samples = Samples(source.subset(few), known[few], unlabelled)
    else:  # Source-free. The network takes its shapes from the source, so the target stands in.
        assert target
        training = TrainingData(target, None, target)
        samples = Samples(None, np.zeros(0, np.int32), unlabelled)
    if config.method == ORACLE:
        training = training._replace(shots=target, shot_labels=_numbered(rows.target, classes))
    elif config.data.shots:
        shots = labels.shots(rows.target, config.data.shots, classes)
        windows = for_model(front_end, signals, shots)
        training = training._replace(shots=windows, shot_labels=_numbered(shots, classes))
    return front_end, training, samples


def _novelty(
    config: Config, front_end: FrontEnd, samples: Samples, classes: int, start: Card | None
) -> assignment.Novelty:
    source, _, target = samples
    if source:
        sample = _whole(source), samples.labels, _whole(target or source)
        how = classes, front_end.views(), config.weights.cohesion
        return jax.device_get(assignment.novelty(*sample, assignment.matched(*sample, *how)))
    # Source-free: the model now serves the target, so the target's windows are the familiar ones.
    if not (start and start.novelty and target):
        raise UserError(
            "The run in train.start_from has no model.reject. Set it to false here too."
        )
    examples, (_, shift, metric) = _whole(target).reshape(len(target), -1), start.novelty
    return jax.device_get(assignment.Novelty(examples, 0 * shift, metric))


def _front_end(
    config: Config, recordings: Recordings, start: Card | None
) -> tuple[FrontEnd, Signals]:
    """With the signals at its rate."""
    task, share = recordings.task, config.data.target_noise
    front_end, signals = front_end_for(config, recordings, WINDOWS_NEEDED, start)
    for row in task.target.index.union(task.test.index) if share else ():
        signals[row] = augment.noisy(np.random.default_rng(row), signals[row], share, 0)
    return front_end, signals


def _fit_source(
    config: Config, front_end: FrontEnd, signals: Signals, windows: pd.DataFrame
) -> tuple[FrontEnd, Rows | Segments]:
    """The fitted front end, and the source's windows followed by any noisy copy."""
    change = "" if front_end.is_table else config.data.augment
    if change == "speed":
        signals, windows = augment.at_other_speeds(signals, windows, front_end.window)
    noise = change == "noise"
    if front_end.scaling != "standard" and not noise:
        return front_end, for_model(front_end, signals, windows)
    copies = [inputs(front_end, signals, windows, noisy) for noisy in (False, True)[: 1 + noise]]
    front_end = front_end.fitted(unscaled := np.concatenate(copies))
    return front_end, Rows(front_end.standardise(unscaled))


def _band_range(front_end: FrontEnd, signals: Signals, rows: Task) -> tuple[BandRange, np.ndarray]:
    """That of both domains' training windows, and each test window's novelty by it."""
    octaves = FrontEnd("octaves", "none", front_end.window, front_end.rate, front_end.channels)
    seen = pd.concat([rows.source, rows.target], ignore_index=True)
    apart = seen[
        ~seen.assign(tile=seen["start"] // octaves.window).duplicated(["recording", "tile"])
    ]
    known = BandRange.of(inputs(octaves, signals, apart))
    return known, np.asarray(known.novelty(inputs(octaves, signals, rows.test)))


def _importance(front_end: FrontEnd, signals: Signals, rows: Task) -> np.ndarray:
    bands = replace(front_end, kind="bands", scaling="none", facts=(), mean=(), deviation=())
    if rows.target.empty:
        return np.ones(len(rows.validation))
    few = [role.iloc[_spread(len(role))] for role in (rows.source, rows.target, rows.validation)]
    return selection.importance_weights(
        *(inputs(bands, signals, x).reshape(len(x), -1) for x in few)
    )


def _whole(windows: Windows) -> jax.Array:
    return windows.take(np.arange(len(windows)))


def cut(config: Config, task: Task, lengths: Mapping[int, int], window: int) -> Task:
    """Each role's windows, from the lengths of the recordings alone."""
    data = config.data

    def fitted(rows: pd.DataFrame) -> int:
        """The window times a power of two, so that windows laid end to end are among them."""
        wanted = sum(lengths[row] for row in rows.index) / FITTED_WINDOWS / window
        longest = min(lengths[row] for row in rows.index) / window / 4  # A split needs a few.
        return int(window * 2 ** np.ceil(np.log2(max(min(wanted, longest), 1 / 16))))

    unlabelled = task.test if task.target.empty else task.target
    labelled = unlabelled if task.source.empty else task.source
    step = data.step or (fitted(labelled) if data.seconds else window)
    target_step = data.target_step or (fitted(unlabelled) if data.seconds else step)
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
    if (rows.target.empty and not task.target.empty) or rows.test.empty:
        raise UserError("The target is too short to give both training and the test a window.")
    if share := data.healthy_share:
        return rows._replace(
            target=labels.mostly_healthy(rows.target, share) if len(rows.target) else rows.target,
            test=labels.mostly_healthy(rows.test, share),
        )
    return rows


def check_size(config: Config, task: Task, rows: pd.DataFrame, channels: int) -> None:
    data, rate = config.data, common_rate(config, rows)
    window = window_size(config, rows["seconds"] / WINDOWS_NEEDED, rate)
    lengths = np.ceil(rows["seconds"] * rate - 1e-6).clip(upper=data.max_samples or None)
    windows = cut(config, task, lengths.astype(int).to_dict(), window)
    if data.scaling == "standard":
        facts = frontends.known_facts(data.front_end, rows)
        front_end = FrontEnd(data.front_end, data.scaling, window, rate, channels, facts)
        check_inputs(front_end, max(map(len, windows)))


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, SAMPLE)).astype(int)
