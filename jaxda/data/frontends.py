"""From signals to a model's input. Each snapshot is treated alone, so no future can leak in."""

import jax
import jax.numpy as jnp
from jax import Array

# Brings the spectra of accelerations in g to about [0, 1].
LOG_SPECTRUM_SCALE = 5.0


@jax.jit
def log_spectrum(signals: Array) -> Array:
    """log(1 + |FFT|) over a constant. Scaling each snapshot would lose the level, which is wear."""
    return jnp.log1p(_magnitudes(signals)) / LOG_SPECTRUM_SCALE


@jax.jit(static_argnames="bands")
def log_band_energies(signals: Array, bands: int = 32) -> Array:
    """The log of the mean power in each of `bands` equally wide bands."""
    parts = jnp.array_split(_magnitudes(signals) ** 2, bands, -1)
    return jnp.log(jnp.stack([part.mean(-1) for part in parts], -1) + 1e-12)


def _magnitudes(signals: Array) -> Array:
    """Half as many bins as samples. The bin at 0 Hz, a sensor's offset, is left out."""
    return jnp.abs(jnp.fft.rfft(signals))[..., 1:]
