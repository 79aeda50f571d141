"""What can be wrong with signals that a reader has accepted."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

CLIPPED_SHARE = 0.005


class Finding(NamedTuple):
    text: str
    fatal: bool = True  # Training stops for it.


def is_flat(x: np.ndarray, axis: int = 0) -> np.ndarray:
    """No more than rounding on an offset."""
    return np.ptp(x, axis) <= 1e-6 * np.abs(x).max(axis)


def too_short(durations: Iterable[tuple[Any, float]], window: float) -> Iterator[Finding]:
    """Of rows, each with its length. Both that and the window are in seconds."""
    for row, seconds in durations:
        if seconds < window * (1 - 1e-9):
            yield Finding(
                f"{_place(row)} lasts {seconds:.4g} s, which is shorter than a window of "
                f"{window:.4g} s. Remove it, or shorten the window."
            )


def findings(recordings: Iterable[tuple[Any, np.ndarray]]) -> Iterator[Finding]:
    """Of rows, each with its (samples, channels)."""
    seen: dict[bytes, Any] = {}
    first = None
    for row, signal in recordings:
        where = _place(row)
        first = first or (where, signal.shape[1])
        if signal.shape[1] != first[1]:
            yield Finding(f"{where} has {signal.shape[1]} channels, and {first[0]} has {first[1]}.")
        dead = is_flat(signal)
        for channel, x in enumerate(signal.T):
            name = f"{where}, channel {channel}," if signal.shape[1] > 1 else where
            if dead[channel]:
                yield Finding(f"{name} is dead: every sample is {x[0]:g}. Remove it.")
            elif (share := _clipped(x)) > CLIPPED_SHARE:
                yield Finding(f"{name} is clipped: {share:.1%} of it lies at its limits.", False)
        digest = hashlib.sha1(np.ascontiguousarray(signal).data, usedforsecurity=False).digest()
        if digest in seen and not dead.all():
            yield Finding(f"{where} is the same signal as {seen[digest]}. List it once.")
        seen.setdefault(digest, where)


def _place(row: Any) -> str:
    return f"{row.get('_where', row['domain'])}: {row['path']}"


def _clipped(x: np.ndarray) -> float:
    """The share of samples that stay at an extreme, or 0 if chance explains them."""
    at_limit = (x == x.min()) | (x == x.max())
    near_limit = np.abs(x - (x.min() + x.max()) / 2) > 0.45 * np.ptp(x)
    return float(at_limit.mean()) if at_limit.sum() > max(8, near_limit.sum() / 3) else 0.0
