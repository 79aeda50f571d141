"""DCADC: ten CWRU classes across loads, from 32 x 32 images.

    python -m jaxda.main --config configs/dcadc_cwru.py          # the paper's settings
    python -m jaxda.main --config configs/dcadc_cwru.py:small    # for a CPU
    python -m jaxda.main --config configs/dcadc_cwru.py:demo     # simulated data, no download

The paper's mean accuracy over loads 0, 1 and 2 is 99.80 %. Ours is in docs/results.md.
"""

from jaxda.config import Config, defaults, override, with_preset

PAPER = {
    "method": "dcadc",
    "source": "2",
    "target": "0",
    "data.name": "cwru",
    "data.goal": "diagnosis",
    "data.window": 1024,
    "data.step": 128,
    "data.max_samples": 64_896,  # 500 windows.
    "data.front_end": "image",
    "data.scaling": "minmax",
    "data.augment": "speed",  # Not in the paper. Without it, two classes can swap places.
    "model.extractor": "double_conv",
    "model.head": (),
    "model.dropout": 0,
    "model.discriminator": (128,),
    "train.epochs": 300,
    "train.batch_size": 64,
    "train.optimizer": "sgd",
    "train.learning_rate": 0.01,
    "train.schedule": "cosine",
    "train.weight_decay": 5e-4,
    "weights.domain": 1,
    "weights.mmd": 1,  # μ
    "weights.lmmd": 0.5,  # ν
    "weights.bsp": 1e-4,  # η
}
SMALL = {
    "model.width": 0.5,
    "train.epochs": 20,
    "train.steps_per_epoch": 80,
    "train.learning_rate": 0.05,
}
DEMO = SMALL | {
    "data.name": "simulated",
    "compare": True,
    "train.epochs": 8,
    "train.batch_size": 32,
}


def get_config(preset: str = "") -> Config:
    return with_preset(override(defaults(), PAPER), preset, small=SMALL, demo=DEMO)
