"""Change a signal's rate, and cut it into windows, without holding all of it."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

# A signal this little below a model's rate lacks only what any anti-alias filter removes.
RATE_TOLERANCE = 0.98


def resample(signal: np.ndarray, rate: float, wanted: float) -> np.ndarray:
    """`signal` is (samples, channels)."""
    return signal if rate == wanted else np.concatenate(list(resampled([signal], rate, wanted)))


def resampled(chunks: Iterable[np.ndarray], rate: float, wanted: float) -> Iterator[np.ndarray]:
    """As `scipy.signal.resample_poly` of the joined chunks, with their end values continued."""
    up, down = (
        Fraction(wanted / rate).limit_denominator(max(1000, int(rate / wanted))).as_integer_ratio()
    )
    if up == down:
        yield from chunks
        return
    from scipy.signal import resample_poly

    # Each side of a part needs the filter's reach, in whole steps of `down`.
    margin = (10 * max(up, down) // (up * down) + 1) * down

    def convert(part: np.ndarray, count: int) -> np.ndarray:
        first = margin * up // down
        # A sensor's offset would come out of the filter with a ripple.
        return (
            resample_poly(part - offset, up, down)[first : first - (-count * up // down)] + offset
        )

    held = None
    for chunk in filter(len, chunks):
        if held is None:
            offset, held = chunk[0].copy(), chunk[:1].repeat(margin, 0)
        held = np.concatenate([held, chunk])
        if (count := (len(held) - 2 * margin) // down * down) > 0:
            yield convert(held, count)
            held = held[count:]
    if held is not None:
        yield convert(np.concatenate([held, held[-1:].repeat(margin, 0)]), len(held) - margin)


def tiles(chunks: Iterable[np.ndarray], window: int, batch: int) -> Iterator[np.ndarray]:
    """Windows laid end to end, as (at most `batch`, channels, window). A remainder is dropped."""

    def windows(samples: np.ndarray) -> np.ndarray:
        return samples[: len(samples) // window * window].reshape(-1, window, samples.shape[1]).mT

    held = None
    for chunk in chunks:
        held = chunk if held is None else np.concatenate([held, chunk])
        while len(held) >= batch * window:
            yield windows(held[: batch * window])
            held = held[batch * window :]
    if held is not None and len(held) >= window:
        yield windows(held)
