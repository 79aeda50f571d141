"""Scores of predictions, and their summary over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np


def life_errors(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    error = np.asarray(predicted, np.float64) - truth
    return {"mae": float(np.abs(error).mean()), "rmse": float(np.sqrt(np.mean(error**2)))}


def summarise(runs: Sequence[Mapping[str, float]]) -> dict[str, dict[str, float]]:
    """Each metric's mean and sample deviation over `n` runs. One run has a deviation of 0."""
    columns = {name: [run[name] for run in runs] for name in (runs[0] if runs else ())}
    return {
        name: {
            "mean": float(np.mean(values)),
            "std": float(np.std(values, ddof=1)) if len(values) > 1 else 0.0,
            "n": len(values),
        }
        for name, values in columns.items()
    }
