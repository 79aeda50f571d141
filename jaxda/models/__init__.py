"""Flax Linen networks. Extractors and heads are called as `module(x, train)`."""

from jaxda.models.extractors import EXTRACTORS
from jaxda.models.heads import Perceptron, Regressor

__all__ = ["EXTRACTORS", "Perceptron", "Regressor"]
