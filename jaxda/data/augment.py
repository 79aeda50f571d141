"""Change a window as another mounting, sensor or speed might, and keep its class."""

import numpy as np
from numpy import fft

SNR_DB = (-3.0, 15.0)
GAIN_DB, RESPONSE_DB, SPEED = 3.0, 3.0, 0.03  # Deviations.


def augment(
    rng: np.random.Generator, windows: np.ndarray, facts: np.ndarray, names: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Of (batch, channels, samples). `facts` has the rpm first, if it has any columns."""
    batch, _, samples = windows.shape
    x = windows - windows.mean(-1, keepdims=True)
    if "speed" in names:
        factors = 1 + SPEED * np.clip(rng.standard_normal(batch), -2, 2)
        x = np.stack([_stretched(own, factor) for own, factor in zip(x, factors, strict=True)])
        facts = np.concatenate([facts[:, :1] * factors[:, None], facts[:, 1:]], 1, dtype="f")
    if "response" in names:
        place, knots = np.linspace(0, 1, samples // 2 + 1) ** 0.5, np.linspace(0, 1, 6)
        curves = [np.interp(place, knots, _gains(rng, RESPONSE_DB, 6)) for _ in range(batch)]
        x = fft.irfft(fft.rfft(x) * np.array(curves, "f")[:, None], samples)
    if "gain" in names:
        x = x * _gains(rng, GAIN_DB, (batch, 1, 1))
    if "noise" in names:
        x = noisy(rng, x, 10 ** (-rng.uniform(*SNR_DB, (batch, 1, 1)) / 10), -1)
    return x.astype(np.float32), facts


def noisy(
    rng: np.random.Generator, x: np.ndarray, share: float | np.ndarray, axis: int
) -> np.ndarray:
    """With white noise of that share of its power along `axis`."""
    deviation = np.sqrt(share * x.var(axis, keepdims=True)).astype(np.float32)
    return x + deviation * rng.standard_normal(x.shape, np.float32)


def _gains(rng: np.random.Generator, decibels: float, shape: int | tuple[int, ...]) -> np.ndarray:
    return (10 ** (decibels * rng.standard_normal(shape) / 20)).astype(np.float32)


def _stretched(x: np.ndarray, factor: float) -> np.ndarray:
    """Played that much faster. One that runs out starts again."""
    samples = x.shape[-1]
    length = round(samples / factor)
    return (fft.irfft(fft.rfft(x), length) * length / samples)[:, np.arange(samples) % length]
