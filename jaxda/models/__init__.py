"""Flax Linen networks. Extractors and heads are called as `module(x, train)`."""

from jaxda.models.extractors import ConvGRU
from jaxda.models.heads import Discriminator, Regressor

__all__ = ["ConvGRU", "Discriminator", "Regressor"]
