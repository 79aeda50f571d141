"""Changes to a window that keep its class: white noise, and a slightly different speed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jaxda.data.resampling import resample

SNR_DB = (-3.0, 15.0)
SPEEDS = np.linspace(0.96, 1.04, 9)  # About the range of an induction motor's slip.


def augment(rng: np.random.Generator, windows: np.ndarray) -> np.ndarray:
    """Adds noise to (batch, channels, samples), at a random signal-to-noise ratio for each."""
    shares = 10 ** (-rng.uniform(*SNR_DB, (len(windows), 1, 1)) / 10)
    return noisy(rng, windows - windows.mean(-1, keepdims=True), shares, -1)


def noisy(
    rng: np.random.Generator, x: np.ndarray, share: float | np.ndarray, axis: int
) -> np.ndarray:
    """With white noise of that share of its power along `axis`."""
    deviation = np.sqrt(share * x.var(axis, keepdims=True)).astype(np.float32)
    return x + deviation * rng.standard_normal(x.shape, np.float32)


def at_other_speeds(
    signals: Mapping[int, np.ndarray], windows: pd.DataFrame, length: int
) -> tuple[dict[int, np.ndarray], pd.DataFrame]:
    """Plays the windows at each of `SPEEDS` in turn, so that no exact frequency marks a class.

    Returns new recordings, and the same windows in them. Only the stretch that a recording's
    windows cover is read, so what was held out after it stays out.
    """
    windows = windows.reset_index(drop=True)
    spans = windows.groupby("recording")["start"].agg(["min", "max"])
    turns = pd.Series(SPEEDS[windows.index % len(SPEEDS)])
    played: dict[int, np.ndarray] = {}
    parts = []
    for (row, wanted), own in windows.groupby(["recording", turns]):
        first, last = spans.loc[row]
        stretch = signals[row][first : last + length]
        speed = min(wanted, len(stretch) / length)  # A lone window cannot be played faster.
        signal = resample(stretch, speed, 1).astype(np.float32)
        starts = ((own["start"] - first) / speed).astype(int).clip(upper=len(signal) - length)
        faster = own.filter(["rpm"]) * speed
        parts.append(own.assign(recording=len(played), start=starts, **faster))
        played[len(played)] = signal
    return played, pd.concat(parts).sort_index()
