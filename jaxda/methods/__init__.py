"""How models and losses make one update."""

from jaxda.methods.catalogue import METHODS
from jaxda.methods.network import REMAINING_LIFE
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Batch, Method, Objective, Setup, State
from jaxda.methods.two_heads import disagree

__all__ = [
    "METHODS",
    "REMAINING_LIFE",
    "Batch",
    "Method",
    "Objective",
    "Setup",
    "State",
    "align",
    "disagree",
]
