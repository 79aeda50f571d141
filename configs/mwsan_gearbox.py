"""MWSAN: a gearbox across speeds, where the target has only some of the source's classes.

    python -m jaxda.main --config configs/mwsan_gearbox.py    # also :small and :demo

The paper's text has no experiments, so there is no figure to reach. Ours is in docs/results.md.
"""

from jaxda.config import Config, defaults, override, with_preset

PAPER = {
    "method": "mwsan",
    "source": "30",
    "target": "45",
    "data.name": "phm2009",
    "data.goal": "diagnosis",
    "data.target_classes": "healthy,chipped",
    "data.window": 3072,
    "data.step": 512,
    "data.front_end": "raw",
    "data.scaling": "zscore",
    "model.extractor": "wide_kernel",
    "model.scales": (512, 256, 128),
    "model.head": (),
    "model.dropout": 0.2,
    "model.weighting": "matched",
    "model.match_softmax": True,  # The paper matches the logits.
    "model.known_count": True,  # As in the paper, it is told how many classes the target has.
    "train.epochs": 100,
    "train.pretrain": 0.3,
    "train.batch_size": 64,
    "train.optimizer": "rmsprop",
    "train.learning_rate": 1e-3,
    "train.schedule": "cosine",
    "weights.domain": 0.3,
}
SMALL = {
    "model.width": 0.5,
    "train.epochs": 20,
    "train.steps_per_epoch": 40,
    "train.batch_size": 32,
}
DEMO = SMALL | {
    "data.name": "simulated_gearbox",
    "source": "0",
    "target": "2",
    "data.step": 50,
    "compare": True,
    "train.epochs": 10,
}


def get_config(preset: str = "") -> Config:
    return with_preset(override(defaults(), PAPER), preset, small=SMALL, demo=DEMO)
