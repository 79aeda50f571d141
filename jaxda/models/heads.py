"""Networks that turn features into predictions."""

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


class Perceptron(nn.Module):
    """Dense layers with ReLU and dropout between them: a classifier, or a discriminator."""

    widths: tuple[int, ...]
    outputs: int
    dropout: float = 0.0

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        for width in self.widths:
            x = nn.Dropout(self.dropout, deterministic=not train)(nn.relu(dense(width)(x)))
        return dense(self.outputs)(x)
