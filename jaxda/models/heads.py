"""Networks that turn features into one number a row."""

import flax.linen as nn
from jax import Array

from jaxda.models.layers import dense


class Regressor(nn.Module):
    """Dense layers with dropout between them and, as MCD_OC lists them, no activation."""

    widths: tuple[int, ...]
    dropout: float

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        for width in self.widths:
            x = nn.Dropout(self.dropout, deterministic=not train)(dense(width)(x))
        return dense(1)(x)[:, 0]


class Discriminator(nn.Module):
    """The logit that a row of features came from the source."""

    widths: tuple[int, ...] = (128, 32)

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in self.widths:
            x = nn.relu(dense(width)(x))
        return dense(1)(x)[:, 0]
