"""Remaining life: a window is a unit's last few snapshots, each as one frame."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from jaxda.condition import health
from jaxda.condition import levels as band_levels
from jaxda.config import Config
from jaxda.data.recordings import remaining_life
from jaxda.data.tasks import Task
from jaxda.errors import UserError
from jaxda.evaluation import references, selection
from jaxda.features import snapshots
from jaxda.features.band_range import BandRange
from jaxda.features.frontends import AVERAGED, FrontEnd
from jaxda.features.windows import histories
from jaxda.goals.card import Card
from jaxda.goals.problem import Problem, Validation, check_pools
from jaxda.goals.recordings import Recordings, TaskKey, describe, front_end_for, levels
from jaxda.methods.catalogue import ORACLE
from jaxda.training.batches import TrainingData

TREND_SCALE, AGE_WEIGHT = 0.02, 3.0  # Chosen by leaving out one of PHM2012's lives at a time.


def check(config: Config) -> None:
    if config.data.front_end not in AVERAGED:
        raise UserError(f"Remaining life averages a snapshot's windows, by: {', '.join(AVERAGED)}.")
    if config.data.shots:
        raise UserError("data.shots is for diagnosis: a unit's labels come only when it fails.")


def label(table: pd.DataFrame, key: TaskKey) -> pd.DataFrame:
    """From whole lives, before a filter can cut one short."""
    return table.assign(label=remaining_life(table)).sort_values(["unit", "time"])


def choose(task: Task, key: TaskKey) -> Task:
    source, validation = (rows.dropna(subset="label") for rows in (task.source, task.validation))
    if source.empty:
        raise UserError("No life in the source has failed. Only failed lives give labels.")
    if task.test.index.isin(source.index).any():
        raise UserError("No life is left to test on. Add a domain, or set data.validation_filter.")
    return task._replace(source=source, validation=validation)


def prepare(config: Config, recordings: Recordings, start: Card | None) -> Problem:
    task, data = recordings.task, config.data
    front_end, signals = front_end_for(config, recordings, 1, start)
    roles = {role: rows for role, rows in task._asdict().items() if len(rows)}

    def frames_by_role(front_end: FrontEnd, *only: str) -> dict[str, np.ndarray]:
        return {
            role: snapshots.frames(front_end, [signals[i] for i in rows.index])
            for role, rows in roles.items()
            if role in (only or roles)
        }

    inputs = frames_by_role(front_end)
    plain = FrontEnd("bands", "none", front_end.window, front_end.rate, front_end.channels)
    is_plain = front_end.kind == plain.kind and front_end.scaling in ("none", "standard")
    bands = inputs if is_plain else frames_by_role(plain)
    typical = float(task.source.groupby("unit")["time"].max().median()) if data.trends else 0.0
    typical = start.typical_life if start else typical
    inputs = {role: snapshots.of_lives(x, roles[role], typical) for role, x in inputs.items()}
    rows = _equally_many(task.source["unit"]) if data.balance else np.arange(len(task.source))
    fitted = front_end.fitted(inputs["source"][rows])
    front_end = _for_few_lives(fitted, task.source) if typical and not start else fitted
    windows = {
        role: histories(front_end.standardise(x), roles[role]["unit"], data.history)
        for role, x in inputs.items()
    }
    check_pools(config, inputs["source"].shape[1])

    validation = None
    if "validation" in roles:
        importance = np.ones(len(task.validation))
        if "target" in roles:
            sides = (bands[role] for role in ("source", "target", "validation"))
            importance = selection.importance_weights(*sides)
        labels = task.validation["label"].to_numpy()
        validation = Validation(
            windows["validation"], labels, importance, task.validation["unit"].to_numpy()
        )

    labels = task.source["label"].to_numpy()
    ridge = references.ridge(bands["source"], labels, bands["test"], task.test["unit"].to_numpy())
    quietest, loudest = levels(task, signals)
    apart = int((task.test["unit"].value_counts() // data.history).sum())
    domains = task.source["domain"].factorize()[0].astype(np.int32)
    tested = ", ".join(task.test["unit"].unique()[:12])
    source = windows["source"].subset(rows)
    training = TrainingData(source, labels[rows].astype("f"), windows.get("target"), domains[rows])
    if config.method == ORACLE:
        shares = task.target["label"].to_numpy(np.float32)
        training = training._replace(shots=windows["target"], shot_labels=shares)
    octaves = frames_by_role(replace(plain, kind="octaves"), "source", "target")
    card = Card(front_end, (), quietest, typical, loudest=loudest, clock=_clock(task))
    firsts = pd.concat([task.source, task.validation, task.target]).groupby("unit").head(1).index
    new = np.array([signals[i].std(0) for i in firsts], float)
    card = replace(card, when_new=(float(new.min()), float(new.max())))
    description = describe(config, recordings, task)
    description["windows"]["source"] = len(rows)
    return Problem(
        replace(card, band_range=BandRange.of(np.concatenate(list(octaves.values())))),
        training,
        validation,
        windows["test"],
        task.test[["unit", "time", "label"]].reset_index(drop=True),
        {"constant": np.full(len(task.test), references.CONSTANT), "ridge": ridge},
        description | {"non_overlapping_test_windows": apart, "tested_on": tested},
        weigh=partial(np.minimum, _by_degradation(recordings)) if config.model.witness else None,
    )


def _equally_many(units: pd.Series) -> np.ndarray:
    """Row numbers that give a short life as much say as a long one."""
    lives = units.reset_index().groupby("unit", sort=False).indices.values()
    places = np.linspace(0, 1, len(units) // len(lives), endpoint=False)
    return np.concatenate([own[(places * len(own)).astype(int)] for own in lives])


def _for_few_lives(front_end: FrontEnd, source: pd.DataFrame) -> FrontEnd:
    """Shrinks standardised trends, so that weight decay holds a model of few lives back most."""
    scales = np.full(len(front_end.deviation), TREND_SCALE * source["unit"].nunique() ** 0.5)
    scales[:1] *= AGE_WEIGHT
    return replace(front_end, deviation=tuple((front_end.deviation / scales).tolist()))


def _clock(task: Task) -> tuple[float, ...]:
    times = pd.concat([task.source, task.validation, task.target]).groupby("unit")["time"]
    gaps = times.agg(lambda own: own.diff().median()).fillna(0)
    return (
        float(times.max().max()),
        float(gaps[gaps > 0].min() if gaps.any() else 0),
        float(gaps.max()),
    )


def _by_degradation(recordings: Recordings) -> np.ndarray:
    """The most life that each test snapshot's rise in level leaves."""
    shares = []
    for _, life in recordings.task.test.groupby("unit", sort=False):
        found = [
            band_levels.of_signal(recordings.signals[i], rate)
            for i, rate in life["sample_rate"].items()
        ]
        none = np.full(len(life), np.nan)
        speeds = life["rpm"].to_numpy(float) if "rpm" in life else none
        rise, ages = health.indicator(np.array(found), speeds, none), life["time"].to_numpy(float)
        shares.append(health.share_left(health.time_left(rise, ages), ages))
    return np.concatenate(shares)
