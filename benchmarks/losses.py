"""Time each loss with its gradient against PyTorch, at a small and a large batch.

python -m benchmarks.losses
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import torch

from benchmarks import twin_losses
from jaxda import losses

BATCHES, WIDTH, CLASSES, ROUNDS, TURN_SECONDS = (64, 4096), 256, 10, 3, 0.2


def _call(name: str, library: Any, source: Any, target: Any, labels: Any, probs: Any) -> Any:
    more = {"jmmd": (probs[0], probs[1]), "lmmd": (labels, probs[1])}.get(name, ())
    return getattr(library, name)(source, target, *more)


def _milliseconds(task: Callable[[], object]) -> float:
    began, calls = time.perf_counter(), 0
    while (seconds := time.perf_counter() - began) < TURN_SECONDS:
        task()
        calls += 1
    return 1e3 * seconds / calls


def compare(name: str, batch: int) -> list[float]:
    rng = np.random.default_rng(0)
    source, target = rng.random((2, batch, WIDTH), "f")
    probs = rng.dirichlet(np.ones(CLASSES), (2, batch)).astype("f")
    arrays = source, 1.2 * target, rng.integers(CLASSES, size=batch), probs
    ours = jax.jit(jax.value_and_grad(partial(_call, name, losses), (0, 1)))
    for_jax, for_torch = jax.device_put(arrays), [torch.tensor(array) for array in arrays]
    features = [tensor.requires_grad_() for tensor in for_torch[:2]]

    def theirs() -> Any:
        value = _call(name, twin_losses, *for_torch)
        return value.item(), torch.autograd.grad(value, features)

    sides = lambda: jax.block_until_ready(ours(*for_jax)), theirs
    np.testing.assert_allclose(*(side()[0] for side in sides), rtol=1e-2)
    turns = [[_milliseconds(side) for side in sides] for _ in range(ROUNDS)]
    return [statistics.median(series) for series in zip(*turns, strict=True)]


def main() -> None:
    for name in ("linear_mmd", "coral", "bsp", "mk_mmd", "jmmd", "lmmd"):
        for batch in BATCHES:
            ours, theirs = compare(name, batch)
            print(f"{name:10} {batch:5}  jaxda {ours:8.3f} ms  PyTorch {theirs:8.3f} ms")


if __name__ == "__main__":
    main()
