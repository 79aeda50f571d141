"""The built-in methods, by name."""

from collections.abc import Callable
from functools import partial

from jaxda import losses
from jaxda.methods import adversaries, class_weights, terms
from jaxda.methods.matched import matched
from jaxda.methods.one_step import align
from jaxda.methods.protocol import Method, Setup
from jaxda.methods.statistical import adabn, tca
from jaxda.methods.terms import Term
from jaxda.methods.two_heads import disagree

# TSDA's authors weight the task, the domain and the taxonomy by 0.78, 0.25 and 0.59.
TSDA_DOMAIN = 0.25 / 0.78


def mcd_oc(setup: Setup) -> Method:
    return disagree(setup, _orthogonality(setup))


def dcadc(setup: Setup) -> Method:
    weights = setup.weights
    local, spectral = terms.lmmd(weights["lmmd"]), terms.bsp(weights["bsp"])
    return align(setup, _adversary(setup), _mmd(setup), local, spectral)


def mscjacn(setup: Setup) -> Method:
    return align(setup, _jmmd(setup), _adversary(setup))


def dense_lmmd(setup: Setup) -> Method:
    weight = setup.weights["lmmd"]
    features = terms.lmmd(weight)
    if not setup.options.subdomains:
        features = terms.distance("mk_mmd", losses.mk_mmd, weight)
    return align(setup, features, terms.label_mmd(setup.weights["label_mmd"]))


def mwsan(setup: Setup) -> Method:
    instances = setup.options.instance_weights
    adversary = adversaries.class_weighted(setup, setup.weights["domain"], instances)
    return align(setup, adversary, weigh_classes=partial(class_weights.by_mixtures, setup))


def source_only(setup: Setup) -> Method:
    return align(setup)


def ddc(setup: Setup) -> Method:
    return align(setup, _mmd(setup))


def ddc_oc(setup: Setup) -> Method:
    return align(setup, _mmd(setup), _orthogonality(setup))


def dan(setup: Setup) -> Method:
    return align(setup, terms.distance("mk_mmd", losses.mk_mmd, setup.weights["mk_mmd"]))


def jan(setup: Setup) -> Method:
    return align(setup, _jmmd(setup))


def dsan(setup: Setup) -> Method:
    return align(setup, terms.lmmd(setup.weights["lmmd"]))


def coral(setup: Setup) -> Method:
    return align(setup, terms.distance("coral", losses.coral, setup.weights["coral"]))


def dann(setup: Setup) -> Method:
    return align(setup, _adversary(setup))


def cdan(setup: Setup) -> Method:
    return align(setup, adversaries.conditional(setup, setup.weights["domain"]))


def bsp(setup: Setup) -> Method:
    return align(setup, _adversary(setup), terms.bsp(setup.weights["bsp"]))


def tsda(setup: Setup) -> Method:
    adversary = adversaries.adversarial(setup, TSDA_DOMAIN * setup.weights["domain"])
    return align(setup, adversary, adversaries.taxonomy(setup.weights["taxonomy"]))


def mcc(setup: Setup) -> Method:
    return align(setup, terms.class_confusion(setup.weights["confusion"]))


def mcd(setup: Setup) -> Method:
    return disagree(setup)


def pada(setup: Setup) -> Method:
    adversary = adversaries.class_weighted(setup, setup.weights["domain"], instances=False)
    return align(setup, adversary, weigh_classes=partial(class_weights.by_predictions, setup))


def iwan(setup: Setup) -> Method:
    adversary = adversaries.importance_weighted(setup, setup.weights["domain"])
    return align(setup, adversary, terms.target_entropy(setup.weights["entropy"]))


def _mmd(setup: Setup) -> Term:
    return terms.distance("mmd", losses.linear_mmd, setup.weights["mmd"])


def _jmmd(setup: Setup) -> Term:
    return terms.jmmd(setup.weights["jmmd"], setup.options.joint_layers)


def _adversary(setup: Setup) -> Term:
    return adversaries.adversarial(setup, setup.weights["domain"])


def _orthogonality(setup: Setup) -> Term:
    return terms.orthogonality(setup.weights["orthogonality"], setup.options.cosine_orthogonality)


_FOR_ANY_GOAL = source_only, adabn, ddc, dan, coral, dann, bsp, tsda, tca, ddc_oc, mcd, mcd_oc
_FOR_CLASSES = jan, cdan, dsan, mcc, pada, iwan, dcadc, mscjacn, dense_lmmd, mwsan, matched

METHODS: dict[str, Callable[[Setup], Method]] = {
    method.__name__: method for method in (*_FOR_ANY_GOAL, *_FOR_CLASSES)
}
NEED_CLASSES = tuple(method.__name__ for method in _FOR_CLASSES)
