"""The five papers' methods. docs/papers.md says what each paper states, and what we chose."""

from functools import partial

from jaxda import losses
from jaxda.methods import adversaries, class_weights, terms
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Method, Setup
from jaxda.methods.two_heads import disagree


def mcd_oc(setup: Setup) -> Method:
    return disagree(setup, terms.orthogonality(setup))


def dcadc(setup: Setup) -> Method:
    weights = setup.weights
    local, spectral = terms.lmmd(weights["lmmd"]), terms.bsp(weights["bsp"])
    return align(setup, adversaries.dann(setup), terms.mmd(setup), local, spectral)


def mscjacn(setup: Setup) -> Method:
    return align(setup, terms.jmmd(setup), adversaries.dann(setup))


def dense_lmmd(setup: Setup) -> Method:
    weight = setup.weights["lmmd"]
    features = terms.lmmd(weight)
    if not setup.options.subdomains:
        features = terms.distance("mk_mmd", losses.mk_mmd, weight)
    return align(setup, features, terms.label_mmd(setup.weights["label_mmd"]))


def mwsan(setup: Setup) -> Method:
    weight, instances = setup.weights["domain"], setup.options.instance_weights
    adversary = adversaries.class_weighted(setup, weight, instances, class_weights.FLOOR)
    return align(setup, adversary, weigh_classes=partial(class_weights.by_mixtures, setup))
