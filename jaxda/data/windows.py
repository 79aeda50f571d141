"""Windows as indices into one array of frames, so that overlapping ones cost no memory."""

from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Windows:
    """Window i is the `length` frames up to `last[i]`. Frames before `first[i]` repeat that one."""

    frames: Array
    first: Array
    last: Array
    length: int = field(metadata={"static": True})

    def __len__(self) -> int:
        return len(self.last)

    def take(self, rows: Array) -> Array:
        steps = self.last[rows, None] + jnp.arange(1 - self.length, 1)
        return self.frames[jnp.maximum(steps, self.first[rows, None])]


def histories(frames: Array, units: pd.Series, length: int) -> Windows:
    """A window for each snapshot, of its own unit's past. Rows are in order of unit and time."""
    last = np.arange(len(units), dtype=np.int32)
    first = last - units.groupby(units).cumcount().to_numpy(np.int32)
    return Windows(frames, jax.device_put(first), jax.device_put(last), length)
