"""The built-in methods, by name."""

from collections.abc import Callable

from jaxda import losses
from jaxda.methods import terms
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Method, Setup
from jaxda.methods.two_heads import disagree


def source_only(setup: Setup) -> Method:
    return align(setup)


def ddc(setup: Setup) -> Method:
    return align(setup, _mmd(setup))


def ddc_oc(setup: Setup) -> Method:
    return align(setup, _mmd(setup), _orthogonality(setup))


def coral(setup: Setup) -> Method:
    return align(setup, terms.distance("coral", losses.coral, setup.weights["coral"]))


def dann(setup: Setup) -> Method:
    return align(setup, terms.adversarial(setup.weights["domain"]))


def mcd(setup: Setup) -> Method:
    return disagree(setup)


def mcd_oc(setup: Setup) -> Method:
    return disagree(setup, _orthogonality(setup))


def _mmd(setup: Setup) -> terms.Term:
    return terms.distance("mmd", losses.linear_mmd, setup.weights["mmd"])


def _orthogonality(setup: Setup) -> terms.Term:
    return terms.orthogonality(setup.weights["orthogonality"], setup.cosine_orthogonality)


METHODS: dict[str, Callable[[Setup], Method]] = {
    method.__name__: method for method in (source_only, ddc, dann, coral, ddc_oc, mcd, mcd_oc)
}
