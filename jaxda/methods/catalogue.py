"""Every built-in method: its code, what it needs, and its own settings with their defaults.

This module does not import JAX, so that a config can be checked, and the methods listed, at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

# What a method may need of a task, and the words for it.
NEEDS = {
    "classes": "classes",
    "life": "a remaining life",
    "target": "a target",
    "shots": "labelled target windows (data.shots)",
    "domains": "a source of two domains or more",
    "start": "a trained network (train.start_from, or train.pretrain above 0)",
}


@dataclass(frozen=True)
class Entry:
    """A method with its settings.

    Attributes:
        code: A function from `Setup` to `Method`, or its place as `module:function`.
        needs: Keys of `NEEDS`, with spaces between.
        weights: Its `weights.*`, which are traced: one compiled program serves every value.
        options: Its `model.*`, which are static. It finds them in `setup.options`.
        without_target: The form that it takes in a task with no target.
    """

    code: Any
    needs: str = "target"
    weights: Mapping[str, float] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    without_target: "Entry | None" = None

    @property
    def source_free(self) -> bool:
        """It adapts a trained network, and has no use for the source once it has one."""
        return "start" in self.needs.split()

    def function(self) -> Any:
        is_place = isinstance(self.code, str)
        return resolve_name(f"jaxda.methods.{self.code}") if is_place else self.code


# Settings that several methods share.
MMD, DOMAIN, LMMD, BSP = {"mmd": 0.01}, {"domain": 0.1}, {"lmmd": 0.5}, {"bsp": 1e-4}
MK_MMD, CORAL = {"mk_mmd": 1.0}, {"coral": 1000.0}
JMMD, JOINT = {"jmmd": 1.0}, {"joint_layers": 1}  # The hidden layers that join the softmax.
DISCRIMINATOR = {"discriminator": (128, 32), "discriminator_dropout": 0.0}
ORTHOGONALITY, COSINE = {"orthogonality": 1e-4}, {"cosine_orthogonality": False}  # γ
DISCREPANCY = {"head_discrepancy": 1.0, "feature_discrepancy": 1.0}  # α and β
# Whose batch statistics tests use, if not the source's, and whether to square the discrepancy.
TWO_HEADS = {"shared_statistics": False, "squared_discrepancy": False}
CLASSES = "classes target"
ORACLE = "oracle"  # The one method that trains on all of the target's training labels.

METHODS = {
    "source_only": Entry("baselines:source_only", ""),
    "adabn": Entry("statistical:adabn"),
    "ddc": Entry("baselines:ddc", weights=MMD),
    "dan": Entry("baselines:dan", weights=MK_MMD),
    "coral": Entry(
        "baselines:coral",
        weights=CORAL,
        without_target=Entry("generalisation:coral", "domains", CORAL),
    ),
    "dann": Entry("baselines:dann", "target", DOMAIN, DISCRIMINATOR),
    "bsp": Entry("baselines:bsp", "target", DOMAIN | BSP, DISCRIMINATOR),
    "tsda": Entry("baselines:tsda", "target", DOMAIN | {"taxonomy": 0.76}, DISCRIMINATOR),
    "tca": Entry("statistical:tca", "target", {"tca_ridge": 1.0}, {"components": 10}),
    "ddc_oc": Entry("baselines:ddc_oc", "target", MMD | ORTHOGONALITY, COSINE),
    "mcd": Entry("baselines:mcd", "target", DISCREPANCY, TWO_HEADS),
    "jan": Entry("baselines:jan", CLASSES, JMMD, JOINT),
    "cdan": Entry("baselines:cdan", CLASSES, DOMAIN, DISCRIMINATOR),
    "dsan": Entry("baselines:dsan", CLASSES, LMMD),
    "mcc": Entry("baselines:mcc", CLASSES, {"confusion": 1.0}),
    "mdd": Entry("baselines:mdd", CLASSES, {"disparity": 0.1, "margin": 4.0}, DISCRIMINATOR),
    "afn": Entry("baselines:afn", CLASSES, {"norm": 0.05}),
    "rsd": Entry("baselines:rsd", weights={"rsd": 1e-3, "mismatch": 0.1}),
    "dare_gram": Entry("baselines:dare_gram", weights={"gram": 0.05, "gram_scale": 0.02}),
    "pada": Entry("baselines:pada", CLASSES, DOMAIN, DISCRIMINATOR),
    "iwan": Entry("baselines:iwan", CLASSES, DOMAIN | {"entropy": 0.1}, DISCRIMINATOR),
    "mcd_oc": Entry("papers:mcd_oc", "target", DISCREPANCY | ORTHOGONALITY, COSINE | TWO_HEADS),
    "dcadc": Entry("papers:dcadc", CLASSES, DOMAIN | MMD | LMMD | BSP, DISCRIMINATOR),
    "mscjacn": Entry("papers:mscjacn", CLASSES, DOMAIN | JMMD, DISCRIMINATOR | JOINT),
    # Without subdomains, plain MMD takes the place of LMMD.
    "dense_lmmd": Entry(
        "papers:dense_lmmd", CLASSES, LMMD | {"label_mmd": 1.0}, {"subdomains": True}
    ),
    # With a target_count of 0, BIC chooses the number of target classes, unless known_count takes
    # it from data.target_classes.
    "mwsan": Entry(
        "papers:mwsan",
        CLASSES,
        DOMAIN,
        DISCRIMINATOR
        | {"weighting": "mass", "instance_weights": True, "target_count": 0, "known_count": False}
        | {"match_softmax": False},
    ),
    "matched": Entry("matched:matched", CLASSES, {"matched": 1.0, "cohesion": 3.0}),
    # Several sources.
    "m3sda": Entry("multi_source:m3sda", "target domains", {"moments": 0.01}),
    "mfsan": Entry(
        "multi_source:mfsan", f"{CLASSES} domains", MK_MMD | {"agreement": 1.0}, {"branch": 64}
    ),
    # Domain generalisation.
    "irm": Entry("generalisation:irm", "classes domains", {"irm": 10.0}),
    "vrex": Entry("generalisation:vrex", "domains", {"vrex": 10.0}),
    "group_dro": Entry("generalisation:group_dro", "domains", {"group_step": 0.01}),
    "mixstyle": Entry("generalisation:mixstyle", "", {"style_chance": 0.5}, {"styled_blocks": 1}),
    "mldg": Entry("generalisation:mldg", "domains", {"meta_step": 0.1}),
    # Open-set and universal.
    "threshold": Entry("open_set:threshold", "classes", {"confidence": 0.9}),
    "osbp": Entry("open_set:osbp", CLASSES, {"boundary": 1.0}),
    "uan": Entry("open_set:uan", CLASSES, DOMAIN | {"transferability": 0.5}, DISCRIMINATOR),
    "ovanet": Entry("open_set:ovanet", CLASSES, {"open_entropy": 0.1}),
    # Source-free.
    "shot": Entry("source_free:shot", f"{CLASSES} start", {"information": 1.0, "pseudo": 0.3}),
    "tent": Entry("source_free:tent", f"{CLASSES} start", {"tent": 1.0}),
    # With target labels.
    "fine_tune": Entry("few_shot:fine_tune", f"{CLASSES} shots start", {"shots": 1.0}),
    "mme": Entry("few_shot:mme", f"{CLASSES} shots", {"minimax": 0.1}),
    ORACLE: Entry("few_shot:oracle", ""),
}
WEIGHTS = {name: value for entry in METHODS.values() for name, value in entry.weights.items()}
OPTIONS = {name: value for entry in METHODS.values() for name, value in entry.options.items()}
