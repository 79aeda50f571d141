"""MSCJACN (Wang, Xu, Liu, Yang and Shi): ten CWRU classes across loads, with a small target.

    python -m jaxda.main --config configs/mscjacn_cwru.py    # also :small and :demo

The task is the paper's worst, 3 to 0, with 95.7 %. Ours is in docs/results.md.
"""

from jaxda.config import Config, defaults, override, with_preset

PAPER = {
    "method": "mscjacn",
    "source": "3",
    "target": "0",
    "data.name": "cwru",
    "data.goal": "diagnosis",
    "data.window": 1024,
    "data.step": 132,
    "data.target_step": 1024,
    "data.max_samples": 120_000,
    "data.front_end": "raw",
    "data.scaling": "zscore",
    "model.extractor": "multi_scale",
    "model.head": (),
    "model.dropout": 0,
    "model.discriminator": (1024,),
    "model.discriminator_dropout": 0.5,
    "train.epochs": 60,
    "train.pretrain": 0.5,
    "train.batch_size": 64,
    "train.learning_rate": 1e-3,
    "train.schedule": "steps",
    "weights.domain": 1,
    "weights.jmmd": 1,
}
SMALL = {
    "model.width": 0.5,
    "train.epochs": 18,
    "train.steps_per_epoch": 60,
    "train.batch_size": 32,
    "train.pretrain": 0.25,
}
DEMO = SMALL | {
    "data.name": "simulated",
    "compare": True,
    "train.epochs": 8,
    "train.batch_size": 32,
}


def get_config(preset: str = "") -> Config:
    return with_preset(override(defaults(), PAPER), preset, small=SMALL, demo=DEMO)
