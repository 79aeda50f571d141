"""Time MCD_OC's iteration in jaxda and in its PyTorch twin, once the two are shown to agree.

    python -m benchmarks.run --json speed.json

Each side lives in a process of its own, and they take turns.
"""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import sides
from jaxda.backend import usable_cores
from jaxda.config import Config
from jaxda.config_files import load_config

SIDES = {
    "jaxda": sides.jaxda_side,
    "torch_eager": partial(sides.torch_side, compiled=False),
    "torch_compile": partial(sides.torch_side, compiled=True),
}
TOLERANCE = 1e-6
_side: sides.Side  # That of this worker process.


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _agreement(config: Config) -> dict[str, float]:
    from benchmarks import agreement

    return agreement.errors(config, sides.BINS)


def _start(name: str, config: Config) -> dict[str, Any]:
    global _side
    _side = SIDES[name](config)
    first = _seconds(partial(_side.steps, 1))
    _side.steps(2)
    _side.matmul()
    return {"device": _side.device, "version": _side.version, "first_step_seconds": first}


def _turn(steps: int) -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "step_ms": 1e3 * _seconds(partial(_side.steps, steps)) / steps,
        "matmul_gflops": 2e-9 * sides.MATMUL_SIZE**3 / _seconds(_side.matmul),
        "peak_host_mb": peak / (1e6 if sys.platform == "darwin" else 1e3),
    }


def measure(config: Config, rounds: int, steps: int) -> dict[str, Any]:
    process = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with process() as pool:
        errors = pool.submit(_agreement, config).result()
    if not all(error < TOLERANCE for error in errors.values()):
        sys.exit(f"jaxda and its twin disagree, so their speeds do not compare: {errors}")

    with ExitStack() as stack:
        pools = {name: stack.enter_context(process()) for name in SIDES}
        found = {name: pool.submit(_start, name, config).result() for name, pool in pools.items()}
        turns = [
            {name: pool.submit(_turn, steps).result() for name, pool in pools.items()}
            for _ in range(rounds)
        ]
    for name, side in found.items():
        series = {key: [turn[name][key] for turn in turns] for key in turns[0][name]}
        side |= {key: statistics.median(values) for key, values in series.items()}
        side |= {"peak_host_mb": max(series["peak_host_mb"]), "step_ms_all": series["step_ms"]}
    ours, *twins = found.values()
    if len({side["device"] for side in found.values()}) > 1:
        sys.exit(f"The sides ran on different devices, so their speeds do not compare: {found}")
    return {
        "speedup": {"mcd_oc": min(twin["step_ms"] for twin in twins) / ours["step_ms"]},
        "matmul_ratio": ours["matmul_gflops"] / max(twin["matmul_gflops"] for twin in twins),
        "cores": usable_cores(),
        "details": {"mcd_oc": {"relative_error": errors, **found}},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", type=Path, help="also write the results here")
    parser.add_argument("--config", default="mcd_oc_phm", help="default: the paper's size")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=8, help="in each round")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache  # Both sides compile from nothing.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # They share a GPU.
        results = measure(load_config(arguments.config), arguments.rounds, arguments.steps)
    print(text := json.dumps(results, indent=2))
    if arguments.json:
        arguments.json.write_text(text + "\n")


if __name__ == "__main__":
    main()
