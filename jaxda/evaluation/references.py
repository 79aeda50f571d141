"""Two remaining-life predictors that a network must beat to be worth its cost."""

import numpy as np
import pandas as pd

CONSTANT = 0.5
RIDGE_PENALTY = 3000.0
SMOOTHING = 0.3


def ridge(
    source: np.ndarray, labels: np.ndarray, test: np.ndarray, test_units: np.ndarray
) -> np.ndarray:
    """Source-only ridge regression on standardised features, smoothed along each test life."""
    source = np.asarray(source, np.float64)
    mean, deviation = source.mean(0), np.maximum(source.std(0), 1e-12)
    x = (source - mean) / deviation
    weights = np.linalg.solve(x.T @ x + RIDGE_PENALTY * np.eye(x.shape[1]), x.T @ labels)
    raw = pd.Series((test - mean) / deviation @ weights + labels.mean())
    smooth = raw.groupby(test_units).transform(
        lambda r: r.ewm(alpha=SMOOTHING, adjust=False).mean()
    )
    return smooth.to_numpy().clip(0, 1)
