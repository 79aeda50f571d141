"""What a prepared task holds, whatever its goal."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxda.card import Card
from jaxda.config import Config
from jaxda.errors import UserError
from jaxda.training.batches import TrainingData, Windows


class Validation(NamedTuple):
    windows: Windows
    labels: np.ndarray
    importance: np.ndarray


class Samples(NamedTuple):
    """Training windows spread over each domain, for label-free scores and figures."""

    source: Windows
    labels: np.ndarray
    target: Windows


@dataclass(frozen=True)
class Problem:
    card: Card
    training: TrainingData
    validation: Validation | None
    test: Windows
    test_rows: pd.DataFrame  # Where each test window is from, and its label if it has one.
    references: dict[str, np.ndarray]  # Predictions for the test windows, by reference row.
    description: dict[str, Any]  # For results.json.
    samples: Samples | None = None
    test_novelty: np.ndarray | None = None


def check_pools(config: Config, length: int) -> None:
    if config.model.extractor == "conv_gru" and math.prod(config.model.pools) > length:
        raise UserError(
            f"model.pools {config.model.pools} pool more than an input's {length} bins."
        )
