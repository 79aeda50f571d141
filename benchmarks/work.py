"""What is timed: each paper's config, the size of its task, and random data of that shape."""

from typing import NamedTuple

import numpy as np

from jaxda.config import Config, override
from jaxda.config_files import load_config

# The config, its number of classes, and the batches in an epoch of its default task.
PAPERS = {
    "mcd_oc": ("mcd_oc_phm", 0, 52),
    "dcadc": ("dcadc_cwru", 10, 63),
    "mscjacn": ("mscjacn_cwru", 10, 113),
    "dense_lmmd": ("dense_lmmd_cwru", 10, 30),
    "mwsan": ("mwsan_gearbox", 6, 78),
}
# Sizes that no code was tuned on.
OTHER_SIZE = {"train.batch_size": 40, "data.window": 2304, "data.history": 3}
OTHER_CLASSES = 7
FRAMES, SAMPLES = 2000, 500_000


class Work(NamedTuple):
    config: Config
    classes: int  # 0 for remaining life.
    steps: int  # Of a whole run.

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """Both domains' spectra or samples, and the source's labels."""
        rng = np.random.default_rng(0)
        if self.classes:
            return rng.standard_normal((2, SAMPLES), "f"), rng.integers(self.classes, size=FRAMES)
        return rng.random((2, FRAMES, self.config.data.window // 2), "f"), rng.random(FRAMES, "f")


def work(
    paper: str, other_size: bool = False, preset: str = "", precision: str = "float32"
) -> Work:
    name, classes, batches = PAPERS[paper]
    # Every step adapts: pre-training is the same step with less in it.
    changes = {"train.pretrain": 0, "train.precision": precision} | (
        OTHER_SIZE if other_size else {}
    )
    config = override(load_config(f"{name}:{preset}"), changes)
    classes = OTHER_CLASSES if classes and other_size else classes
    return Work(config, classes, config.train.epochs * batches)
