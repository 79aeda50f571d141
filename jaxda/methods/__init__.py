"""How models and losses make one update."""

from jaxda.methods.catalogue import METHODS, NEED_CLASSES
from jaxda.methods.network import REMAINING_LIFE, diagnosis
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Batch, Method, Objective, Options, Setup, State
from jaxda.methods.two_heads import disagree

__all__ = [
    "METHODS",
    "NEED_CLASSES",
    "REMAINING_LIFE",
    "Batch",
    "Method",
    "Objective",
    "Options",
    "Setup",
    "State",
    "align",
    "diagnosis",
    "disagree",
]
