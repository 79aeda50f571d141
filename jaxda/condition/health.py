"""Follow each unit over time, against its own earlier recordings. An answer reads only the past."""

from typing import NamedTuple

import numpy as np
import pandas as pd

# In dB over the baseline: twice the amplitude, and four times.
DEGRADING, CRITICAL = 6.0, 12.0
HYSTERESIS = 2.0
BASELINE = 3  # The fewest snapshots that make one.
# A rise must last for four snapshots, or for two and be this much greater. A knock does neither.
LASTING, SUDDEN = 4, 2.0
IDLE = 12.0  # dB under the unit's usual level.
SAME_SPEED, SPEED_EXPONENT = 0.07, 1.5  # Within that share, amplitude follows this power of speed.
DOUBLING_SEVERITY = 0.3  # Fault lines that grow by so much count as twice the amplitude.
SECONDS = ["rul_seconds", "rul_seconds_low", "rul_seconds_high"]
COLUMNS = ["unit", "time", "stage", "health", *SECONDS]


class Law(NamedTuple):
    """log(time left / time observed) = `start` - `slope` x health, and its 80 % interval."""

    start: float
    slope: float
    low: float
    high: float

    def seconds(self, health: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Columns as in `SECONDS`."""
        logs = self.start - self.slope * health[:, None] + np.array([0, self.low, self.high])
        return observed[:, None] * np.exp(logs)


# Fitted on PHM2012's 17 lives by `python -m benchmarks.monitoring`.
LAW = Law(0.286, 0.174, -4.113, 2.259)


def monitor(found: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Adds `COLUMNS` where rows have a unit and a time. `found` has their `_levels`."""
    if "unit" not in table or "time" not in table:
        return found
    rows = found.reindex(columns=["_levels", "severity"]).join(
        table.filter(["unit", "time", "rpm"])
    )
    added = pd.DataFrame(np.nan, found.index, ["health", *SECONDS]).assign(stage=None)
    found = found.assign(unit=table["unit"], time=table["time"], _seconds=table["time"])
    for _, life in rows.dropna(subset="_levels").sort_values("time").groupby("unit"):
        speeds = life["rpm"].to_numpy(float) if "rpm" in life else np.full(len(life), np.nan)
        health = indicator(
            np.array(list(life["_levels"])), speeds, life["severity"].to_numpy(float)
        )
        stage = stages(health)
        added.loc[life.index, SECONDS] = time_left(health, life["time"].to_numpy(float)).round(3)
        added.loc[life.index, "health"] = health.round(2)
        running = life.index[~np.isnan(health)]
        names = np.array(["normal", "degrading", "critical"])
        added.loc[running, "stage"] = names[stage[~np.isnan(health)]]
        _mark_idle(found, life.index.difference(running))
    if "_dated" in table and table["_dated"].any():
        found["time"] = table["_time_text"]
    if "_time_fault" in table:
        faults = table["_time_fault"].fillna("")
        found["detail"] = (found["detail"] + " " + faults).str.strip()
    return found.join(added)


def time_left(health: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The law's `SECONDS` over one unit's history. NaN before it degrades."""
    return np.where(stages(health)[:, None] > 0, LAW.seconds(health, times - times[0]), np.nan)


def share_left(seconds: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """The first column of `time_left` as a share of life, or 1 where there is none."""
    return np.nan_to_num(seconds[:, 0] / (seconds[:, 0] + ages), nan=1)


def _mark_idle(found: pd.DataFrame, rows: pd.Index) -> None:
    found.loc[rows, found.columns.intersection(["prediction", "confidence", "severity"])] = np.nan
    found.loc[rows, "status"] = "idle"
    found.loc[rows, "detail"] = "It is far quieter than this unit's others, so it is left out."


def indicator(levels: np.ndarray, speeds: np.ndarray, severities: np.ndarray) -> np.ndarray:
    """A unit's health in dB at each snapshot: 0 is as new, and NaN is idle.

    Args:
        levels: (snapshots, bands) in dB, in order of time. NaN where a band was not heard.
        speeds: Each snapshot's, in any unit, or NaN.
        severities: Those of its fault lines, or NaN.

    Returns:
        The lasting rise of the worse half of the bands or, if that is more, of the fault lines.
    """
    levels = _at_one_speed(pd.DataFrame(levels).ffill().to_numpy(), speeds)
    running = _running(levels)
    lines = 20 * np.log10(1 + pd.Series(severities[running]).ffill() / DOUBLING_SEVERITY)
    of_lines = np.minimum(_rise(lines.to_frame()), CRITICAL - 1)  # Lines alone tell no size.
    health = np.full(len(levels), np.nan)
    health[running] = np.fmax(np.fmax(_rise(_without_start_up(levels[running])), of_lines), 0)
    health[np.flatnonzero(running)[: BASELINE + 1]] = 0
    return health


def stages(health: np.ndarray) -> np.ndarray:
    """0, 1 or 2. A stage is left only well under the level at which it was entered."""
    found, stage = np.zeros(len(health), int), 0
    for i in np.flatnonzero(~np.isnan(health)):
        limits = np.array([DEGRADING, CRITICAL]) - HYSTERESIS * (np.arange(2) < stage)
        found[i] = stage = int(np.sum(health[i] >= limits))
    return found


def _rise(levels: pd.DataFrame) -> np.ndarray:
    """Over the median of the history's first quarter, or of all of it if running in was louder."""
    medians, now = levels.expanding().median().to_numpy(), np.arange(len(levels))
    baseline = np.fmin(medians[np.clip(now // 4, np.minimum(now, BASELINE - 1), None)], medians)

    def lasting(count: int) -> np.ndarray:
        rises = pd.DataFrame(levels.rolling(count, min_periods=1).min() - baseline)
        return rises.where(rises.ge(rises.median(axis=1), axis=0)).mean(axis=1).to_numpy()

    return np.fmax(lasting(LASTING), lasting(2) - SUDDEN)


def _typical(gaps: np.ndarray) -> float:
    """The median over the bands that were heard."""
    heard = gaps[~np.isnan(gaps)]
    return float(np.median(heard)) if len(heard) else 0.0


def _at_one_speed(levels: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """A new speed's first snapshots are taken to show the same condition as those before them."""
    known = pd.Series(speeds).ffill().to_numpy()
    found, gaps = levels.copy(), dict[float, list[np.ndarray]]()
    for i in np.flatnonzero(~np.isnan(known)):
        if not gaps:
            gaps[known[i]] = [np.zeros(levels.shape[1])] * BASELINE
        nearest = min(gaps, key=lambda speed: abs(np.log(known[i] / speed)))
        speed = nearest if abs(np.log(known[i] / nearest)) < SAME_SPEED else known[i]
        found[i] -= 20 * SPEED_EXPONENT * np.log10(known[i] / speed)
        if len(own := gaps.setdefault(speed, [])) < BASELINE:
            own.append(found[i] - np.median(found[max(i - BASELINE, 0) : i], 0))
        found[i] -= np.median(own, 0)
    return found


def _running(levels: np.ndarray) -> np.ndarray:
    """False for a snapshot far under both the unit's first ones and its latest."""
    kept: list[int] = []
    for i, own in enumerate(levels):
        usual = (
            np.minimum(*(np.median(levels[at], 0) for at in (kept[:9], kept[-9:])))
            if len(kept) >= BASELINE
            else own
        )
        if _typical(usual - own) < IDLE:
            kept.append(i)
    return np.isin(np.arange(len(levels)), kept)


def _without_start_up(levels: np.ndarray) -> pd.DataFrame:
    """One or two idle snapshots at the very start would make a baseline that all else exceeds."""
    levels = levels.copy()
    if len(levels) > BASELINE:
        usual = levels[BASELINE - 1 : BASELINE + 1].min(0)
        for i in range(BASELINE - 1):
            levels[i] = usual if _typical(usual - levels[i]) > IDLE else levels[i]
    return pd.DataFrame(levels)
