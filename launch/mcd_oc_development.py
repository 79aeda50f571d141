"""The settings that MCD_OC's paper leaves open, compared on the development bearings.

    jaxda sweep launch/mcd_oc_development.py:small --config.seed=1

Scores are on the target's own x_1 and x_2, so no test bearing steers a choice.
"""

from jaxda.configs.mcd_oc_phm import AS_PRINTED
from jaxda.launch.mcd_oc import TASKS

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.sweeps import Sweep

RATE, GAMMA = "train.learning_rate", "weights.orthogonality"
ALPHA, BETA = "weights.head_discrepancy", "weights.feature_discrepancy"
# What each row changes from the config.
VARIANTS = {
    "source_only": {"": {}, "rate 3e-3": {RATE: 3e-3}},
    "mcd_oc": {
        "": {},
        "(as printed)": AS_PRINTED,
        "(as printed) rate 3e-3": AS_PRINTED | {RATE: 3e-3},
        "(as printed) γ 1e-3": AS_PRINTED | {GAMMA: 1e-3},
        "(as printed) α β 0.1": AS_PRINTED | {ALPHA: 0.1, BETA: 0.1},
    },
    "ddc": {f"weight {w}": {"weights.mmd": w} for w in (0.01, 0.1)},
    "dann": {f"weight {w}": {"weights.domain": w} for w in (0.1, 1)},
    "coral": {f"weight {w}": {"weights.coral": w} for w in (10, 1000)},
}


def get_sweep(preset: str = "") -> Sweep:
    methods = {
        f"{method} {name}".strip(): {"method": method, **changes}
        for method, variants in VARIANTS.items()
        for name, changes in variants.items()
    }
    note = "Development rows: their target labels were used to choose settings."
    config = override(load_config(f"mcd_oc_phm:{preset}"), {"data.test_filter": "split=train"})
    return Sweep(config, methods, TASKS, note=note)
