"""From windows of signal to a model's input. Each window is treated alone, so nothing can leak."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxda.errors import UserError, unknown

# Brings the spectra of accelerations in g to about [0, 1].
LOG_SPECTRUM_SCALE = 5.0
TINY = 1e-12
BATCH_SAMPLES = 2**19


def magnitudes(windows: Array) -> Array:
    """Half as many bins as samples. The bin at 0 Hz, a sensor's offset, is left out."""
    return jnp.abs(jnp.fft.rfft(windows))[..., 1:]


def log_spectrum(windows: Array) -> Array:
    """log(1 + |FFT|) over a constant. It keeps the level, which for remaining life is wear."""
    return jnp.log1p(magnitudes(windows)) / LOG_SPECTRUM_SCALE


def image(windows: Array) -> Array:
    side = math.isqrt(windows.shape[-1])
    return windows.reshape(*windows.shape[:-1], side, side)


def log_band_energies(windows: Array, bands: int = 32) -> Array:
    """The log of the mean power in each of `bands` equally wide bands."""
    power = magnitudes(windows) ** 2
    parts = jnp.array_split(power, min(bands, power.shape[-1]), -1)
    return jnp.log(jnp.stack([part.mean(-1) for part in parts], -1) + TINY)


def statistics(windows: Array) -> Array:
    """Classic features: level, crest and shape factors, skewness, kurtosis and 16 band energies."""
    centred = windows - windows.mean(-1, keepdims=True)
    level = centred.std(-1) + TINY
    x = centred / level[..., None]
    sizes = level, jnp.abs(x).max(-1), jnp.abs(x).mean(-1), jnp.mean(x**4, -1)
    moments = jnp.stack([*(jnp.log(size + TINY) for size in sizes), jnp.mean(x**3, -1)], -1)
    return jnp.concatenate([moments, log_band_energies(x, 16)], -1)


KINDS: dict[str, Callable[[Array], Array]] = {
    "raw": lambda windows: windows,
    "image": image,
    "spectrum": lambda windows: 2 * magnitudes(windows) / windows.shape[-1],
    "log_spectrum": log_spectrum,
    "bands": log_band_energies,
    "statistics": statistics,
}
WAVEFORMS = ("raw", "image")


@dataclass(frozen=True)
class FrontEnd:
    """Takes (batch, channels, window) at `rate`. It is stored with a model."""

    kind: str
    scaling: str
    window: int
    rate: float
    channels: int = 1
    # For "standard" scaling: of each input, over the source's training windows.
    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()

    @property
    def is_table(self) -> bool:
        """Each sample is a row of ready-made features."""
        return self.window == 1

    def __call__(self, windows: Array) -> Array:
        x = windows.mT if self.is_table else KINDS[self.kind](windows)
        own = tuple(range(2, x.ndim))
        if self.scaling == "minmax":
            x -= x.min(own, keepdims=True)
            return x / (x.max(own, keepdims=True) + TINY)
        if self.scaling == "zscore":
            x -= x.mean(own, keepdims=True)
            return x / (jnp.sqrt(jnp.mean(x * x, own, keepdims=True)) + TINY)
        return self.standardise(x)

    def standardise(self, x: Array) -> Array:
        if not self.mean:
            return x
        mean, deviation = np.array([self.mean, self.deviation], "f").reshape(2, *x.shape[1:])
        return (x - mean) / deviation

    def fitted(self, inputs: np.ndarray) -> "FrontEnd":
        if self.scaling != "standard":
            return self
        mean, deviation = inputs.mean(0, float).ravel(), inputs.std(0, float).ravel()
        deviation = np.where(
            deviation > 1e-6 * np.abs(mean), deviation, 1
        )  # A constant stays small.
        return replace(self, mean=tuple(mean.tolist()), deviation=tuple(deviation.tolist()))

    @property
    def batch(self) -> int:
        return min(max(BATCH_SAMPLES // (self.window * self.channels), 1), 256)

    def of_all(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        """Of batches of at most `self.batch` windows, by one compiled program."""
        return np.concatenate(
            [np.asarray(_apply(self, filled(x, self.batch)))[: len(x)] for x in batches]
        )


_apply = jax.jit(FrontEnd.__call__, static_argnums=0)


def filled(rows: np.ndarray, count: int) -> np.ndarray:
    return rows if len(rows) == count else np.resize(rows, (count, *rows.shape[1:]))


def check(kind: str, window: int, goal: str) -> None:
    if kind not in KINDS:
        raise unknown("front end", kind, KINDS)
    if kind == "image" and math.isqrt(window) ** 2 != window:
        raise UserError(f"An image needs a square data.window, such as 1024, and not {window}.")
    if goal == "rul" and kind in WAVEFORMS:
        others = ", ".join(name for name in KINDS if name not in WAVEFORMS)
        raise UserError(f"Remaining life averages over a snapshot. Its front ends: {others}.")
