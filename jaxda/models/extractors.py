"""Networks that turn windows into features."""

import flax.linen as nn
from jax import Array

from jaxda.models.layers import GRU, ConvBlock


class ConvGRU(nn.Module):
    """MCD_OC's extractor: a CNN on each spectrum of (batch, history, bins), then a GRU."""

    filters: tuple[int, ...]
    kernels: tuple[int, ...]
    pools: tuple[int, ...]
    hidden: int

    @nn.compact
    def __call__(self, spectra: Array, train: bool) -> Array:
        batch, history, bins = spectra.shape
        x = spectra.reshape(batch * history, bins, 1)
        for filters, kernel, pool in zip(self.filters, self.kernels, self.pools, strict=True):
            x = ConvBlock(filters, kernel, pool)(x, train)
        return GRU(self.hidden)(x.reshape(batch, history, -1))
