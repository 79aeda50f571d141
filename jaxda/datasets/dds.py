"""Features of a planetary gearbox's sun-gear faults (Yi Qin and Xin Wang, Chongqing University)."""

import numpy as np
import pandas as pd

from jaxda.data.recordings import Dataset
from jaxda.datasets import locate
from jaxda.errors import UserError

FILE = "gear_fault_featuredata_5120.mat"
SITE = (
    "https://raw.githubusercontent.com/QinYi-team/Code/"
    "ea6d9273a910795f1d563c250bd30d6d5279f4f4/ISigmoid%20DBN/datasets"
)
CLASSES = ("healthy", "wear", "crack", "chipped", "missing")


def dataset() -> Dataset:
    """The rows of one load and class, in their stored order, count as one recording."""
    rows = [{"domain": load, "label": label} for load in "1234" for label in CLASSES]
    return Dataset(
        pd.DataFrame(rows).assign(path=FILE, split="", sample_rate=1), _read, features=True
    )


def _read(rows: pd.DataFrame) -> list[np.ndarray]:
    from scipy.io import loadmat

    path = locate.published("dds", {FILE: f"{SITE}/{FILE}"})[FILE]
    try:
        stored = loadmat(path, simplify_cells=True)["featuredata"]
        features, loads, labels = (stored[name] for name in ("feature", "load", "label"))
    except Exception as error:  # scipy raises many kinds for a damaged file.
        raise UserError(f"{path} is not as published ({error}). Restore that file.") from error
    return [
        features[(loads == int(load)) & (labels == CLASSES.index(label) + 1)].astype(np.float32)
        for load, label in zip(rows["domain"], rows["label"], strict=True)
    ]
