"""Adaptation losses: pure functions of arrays that work under `jit`, `vmap` and `grad`.

Features have shape (batch, width). The source and target batches may differ in size.
"""

from jaxda.losses.adversarial import discrepancy, domain_loss, gradient_reversal
from jaxda.losses.confidence import class_confusion, entropy
from jaxda.losses.kernels import jmmd, lmmd, mk_mmd
from jaxda.losses.moments import bsp, coral, linear_mmd, orthogonality

__all__ = [
    "bsp",
    "class_confusion",
    "coral",
    "discrepancy",
    "domain_loss",
    "entropy",
    "gradient_reversal",
    "jmmd",
    "linear_mmd",
    "lmmd",
    "mk_mmd",
    "orthogonality",
]
