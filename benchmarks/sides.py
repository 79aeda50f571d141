"""The contestants. Each imports only its own library, so that its peak memory is its own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxda.config import Config

BINS, SNAPSHOTS, MATMUL_SIZE = 1280, 2000, 2048


class Side(NamedTuple):
    """`steps(n)` and `matmul()` return once the device has finished."""

    steps: Callable[[int], object]
    matmul: Callable[[], object]
    device: str
    version: str


def _data() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.random((2, SNAPSHOTS, BINS), np.float32), rng.random(SNAPSHOTS, np.float32)


def jaxda_side(config: Config) -> Side:
    """The very program that `jaxda train` runs."""
    import jax
    import pandas as pd

    from jaxda.data.windows import histories
    from jaxda.recipe import make_recipe, traced_settings
    from jaxda.training.batches import Schedule, TrainingData
    from jaxda.training.block import Block, Member
    from jaxda.training.devices import Placement

    spectra, labels = jax.device_put(_data())
    units = pd.Series(np.zeros(SNAPSHOTS))
    source, target = (histories(frames, units, config.data.history) for frames in spectra)
    device = jax.local_devices()[0]
    block = Block(
        make_recipe(config),
        Schedule(1, 1000, config.train.batch_size),
        TrainingData(source, labels, target),
        Placement((device,)),
        [Member(0, traced_settings(config))],
    )
    square = jax.numpy.ones((MATMUL_SIZE, MATMUL_SIZE))

    def steps(count: int) -> None:
        block.advance(count)
        if any(block.failures()):  # A diverged run is skipped, which would look like speed.
            raise RuntimeError("The benchmark's run diverged.")

    return Side(
        steps, lambda: (square @ square).block_until_ready(), device.device_kind, jax.__version__
    )


def torch_side(config: Config, compiled: bool) -> Side:
    import torch

    from benchmarks.twin_mcd_oc import Twin

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_float32_matmul_precision("high" if device == "cuda" else "highest")  # As JAX does.
    twin = Twin(config, BINS, device, compiled)
    (source, target), labels = (torch.tensor(array, device=device) for array in _data())
    past = torch.arange(1 - config.data.history, 1, device=device)
    square = torch.ones(MATMUL_SIZE, MATMUL_SIZE, device=device)

    def steps(count: int) -> None:
        for _ in range(count):
            rows = torch.randint(SNAPSHOTS, (2, config.train.batch_size), device=device)
            windows = (rows[..., None] + past).clamp(min=0)
            losses = twin.step(source[windows[0]], labels[rows[0]], target[windows[1]])
        losses["task"].item()

    name = torch.cuda.get_device_name() if device == "cuda" else "cpu"
    return Side(steps, lambda: (square @ square)[0, 0].item(), name, str(torch.__version__))
