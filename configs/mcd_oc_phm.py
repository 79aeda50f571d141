"""MCD_OC (Han et al., 2024): remaining life across the operating conditions of PHM2012.

    python -m jaxda.main --config configs/mcd_oc_phm.py          # the paper's size
    python -m jaxda.main --config configs/mcd_oc_phm.py:small    # a narrow network, for a CPU
    python -m jaxda.main --config configs/mcd_oc_phm.py:demo     # simulated data, no download

The task is C32, the cheapest of the six; the paper's MAE on it is 0.202.
"""

from jaxda.config import Config, defaults, override, with_preset

PAPER = {
    "method": "mcd_oc",
    "data.name": "phm2012",
    "source": "3",
    "target": "2",
    "model.shared_statistics": True,
    "model.squared_discrepancy": True,
    "model.cosine_orthogonality": True,
    "train.schedule": "cosine",
    "weights.head_discrepancy": 4,  # α
    "weights.feature_discrepancy": 16,  # β
    "weights.orthogonality": 0.01,  # γ
}
# The most literal reading of the paper. At full size it is unstable, and behind source-only.
AS_PRINTED = {
    "model.shared_statistics": False,
    "model.squared_discrepancy": False,
    "model.cosine_orthogonality": False,
    "train.schedule": "constant",
    "weights.head_discrepancy": 1,
    "weights.feature_discrepancy": 1,
    "weights.orthogonality": 1e-4,
}
SMALL = {
    "model.filters": (8, 16, 32),
    "model.hidden": 128,
    "train.epochs": 12,
    "train.steps_per_epoch": 100,
    "train.learning_rate": 1e-3,
}
DEMO = SMALL | {
    "data.name": "simulated",
    "compare": True,
    "train.epochs": 8,
    "train.steps_per_epoch": 50,
    "train.learning_rate": 1e-2,
}


def get_config(preset: str = "") -> Config:
    return with_preset(override(defaults(), PAPER), preset, small=SMALL, demo=DEMO)
