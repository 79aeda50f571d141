"""DenseNet-LMMD (Sun, Liu, Wen, Shi, Yan and Xiao): ten CWRU classes across loads.

    python -m jaxda.main --config configs/dense_lmmd_cwru.py    # also :small and :demo

The paper reports over 99 % on most of the 12 tasks. Ours is in docs/results.md.
"""

from jaxda.config import Config, defaults, override, with_preset

PAPER = {
    "method": "dense_lmmd",
    "source": "3",
    "target": "0",
    "data.name": "cwru",
    "data.goal": "diagnosis",
    "data.window": 1024,
    "data.step": 512,
    "data.max_samples": 120_320,  # 234 windows.
    "data.front_end": "raw",
    "data.scaling": "zscore",
    "model.extractor": "densenet",
    "model.head": (),
    "model.dropout": 0,
    "train.epochs": 100,
    "train.batch_size": 64,
    "train.optimizer": "sgd",
    "train.learning_rate": 0.01,
    "train.schedule": "cosine",
    "weights.domain": 1,
    "weights.lmmd": 0.3,  # At 1, the features can vanish before the classes are learned.
    "weights.label_mmd": 1,
}
SMALL = {
    "model.width": 0.5,
    "train.epochs": 20,
    "train.steps_per_epoch": 50,
    "train.batch_size": 32,
    "train.learning_rate": 0.03,
}
DEMO = SMALL | {
    "data.name": "simulated",
    "data.step": 128,
    "source": "2",
    "compare": True,
    "train.epochs": 8,
    "train.pretrain": 0.25,
}


def get_config(preset: str = "") -> Config:
    return with_preset(override(defaults(), PAPER), preset, small=SMALL, demo=DEMO)
