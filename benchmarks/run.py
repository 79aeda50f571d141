"""Time each paper's step in jaxda and in its PyTorch twin, once the two are shown to agree.

    python -m benchmarks.run --json speed.json

Each side lives in a process of its own, and they take turns.
"""

import argparse
import json
import multiprocessing
import os
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import sides
from benchmarks.work import PAPERS, Work, work
from jaxda.training.limits import usable_cores

TOLERANCE = 1e-6
ON_GPU = shutil.which("nvidia-smi") is not None
# On a CPU each call first pays for its memory, so a turn is nearly as long as a call in training.
TURN_SECONDS = 0.5 if ON_GPU else 2.5
GPU_SEEDS, GPU_BLOCK, GPU_PROCESSES = 64, 16, 3
_side: sides.Side  # That of this worker process.


class Team(NamedTuple):
    """Processes that step at the same time, each for `seeds` runs."""

    make: Callable[[Work], sides.Side]
    processes: int = 1
    seeds: int = 1


def teams(seeds: int, processes: int) -> dict[str, Team]:
    """On a GPU every twin but the eager one replays its step as a CUDA graph."""
    twin, block = (
        partial(sides.torch_side, graph=ON_GPU),
        min(seeds, GPU_BLOCK if ON_GPU else seeds),
    )
    one_each = {
        "jaxda": Team(sides.jaxda_side),
        "torch_eager": Team(sides.torch_side),
        "torch_compile": Team(partial(twin, compiled=True)),
    } | ({"torch_graph": Team(twin)} if ON_GPU else {})
    sweeps = {
        "jaxda_sweep": Team(partial(sides.jaxda_side, seeds=block), seeds=block),
        "torch_processes": Team(partial(twin, threads=1), processes),
    }
    return one_each | (sweeps if seeds > 1 else {})


def _seconds(task: Callable[[], object]) -> float:
    began = time.perf_counter()
    task()
    return time.perf_counter() - began


def _agreement(of: Work) -> tuple[dict[str, float], int]:
    os.environ["JAX_PLATFORMS"] = "cpu"
    from benchmarks import agreement

    return agreement.errors(of), sides.matmul_flops(of)


def _start(team: Team, of: Work) -> dict[str, Any]:
    global _side
    began = time.perf_counter()  # Imports, initialisation and compilation all count.
    _side = team.make(of)
    _side.steps(1)
    first = time.perf_counter() - began
    _side.steps(3)
    _side.matmuls()
    return {"device": _side.device, "version": _side.version, "first_step_seconds": first}


def _turn(steps: int) -> float:
    return 1e3 * _seconds(partial(_side.steps, steps)) / steps


def _extras() -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = min(_seconds(_side.matmuls) for _ in range(2))
    return {
        "matmul_gflops": 2e-9 * sides.MATMULS * sides.MATMUL_SIZE**3 / seconds,
        "peak_host_mb": peak / (1e6 if sys.platform == "darwin" else 1e3),
    }


def measure(works: dict[str, Work], seeds: int, processes: int, rounds: int, together: bool) -> Any:
    """With `together`, all compile at once, which is quicker and inflates their first steps."""
    with ExitStack() as stack:

        def process() -> ProcessPoolExecutor:
            return stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))

        def submit(pool: ProcessPoolExecutor, *call: Any) -> Any:
            future = pool.submit(*call)
            return future if together or not future.exception() else future.result()

        checks = {paper: submit(process(), _agreement, of) for paper, of in works.items()}
        lineup = {(p, name): team for p in works for name, team in teams(seeds, processes).items()}
        pools = {key: [process() for _ in range(team.processes)] for key, team in lineup.items()}
        starts = {k: [submit(p, _start, lineup[k], works[k[0]]) for p in pools[k]] for k in lineup}
        found = {key: [start.result() for start in own][0] for key, own in starts.items()}  # noqa: RUF015
        errors = {paper: check.result()[0] for paper, check in checks.items()}
        if not all(error < TOLERANCE for own in errors.values() for error in own.values()):
            sys.exit(f"jaxda and its twins disagree, so their speeds do not compare: {errors}")
        if len({side["device"] for side in found.values()}) > 1:
            sys.exit(f"The sides ran on different devices, so their speeds do not compare: {found}")

        def turn(key: tuple[str, str], steps: int) -> float:
            return max(f.result() for f in [pool.submit(_turn, steps) for pool in pools[key]])

        steps = {key: max(3, round(1e3 * TURN_SECONDS / turn(key, 2))) for key in lineup}
        turns = [{key: turn(key, steps[key]) for key in lineup} for _ in range(rounds)]
        details: dict[str, Any] = {paper: {"relative_error": errors[paper]} for paper in works}
        for (paper, name), team in lineup.items():
            series = [one[paper, name] / (team.processes * team.seeds) for one in turns]
            side = found[paper, name] | pools[paper, name][0].submit(_extras).result()
            details[paper][name] = side | {"step_ms": statistics.median(series), "all": series}
        for paper, own in details.items():
            own["matmul_floor_ms"] = checks[paper].result()[1] / own["jaxda"]["matmul_gflops"] / 1e6
    return details


def summarise(details: dict[str, Any], works: dict[str, Work], seeds: int) -> dict[str, Any]:
    """Ratios of finished runs per hour, against the fastest twin. Compilation counts once."""

    def ratios(ours: str, theirs: tuple[str, ...], runs: int) -> dict[str, float]:
        def seconds(paper: str, name: str) -> float:
            side = details[paper][name]
            return side["first_step_seconds"] + runs * works[paper].steps * side["step_ms"] / 1e3

        return {p: min(seconds(p, name) for name in theirs) / seconds(p, ours) for p in details}

    twins = tuple(name for name in teams(1, 1) if name != "jaxda")
    first = next(iter(details.values()))
    summary: dict[str, Any] = {"speedup": ratios("jaxda", twins, 1)}
    if seeds > 1:
        summary["sweep_speedup"] = ratios("jaxda_sweep", (*twins, "torch_processes"), seeds)
        summary["sweep_speedup_over_eager"] = ratios("jaxda_sweep", twins[:1], seeds)
        summary["stacked_over_single_step"] = {
            p: own["jaxda_sweep"]["step_ms"] / own["jaxda"]["step_ms"] for p, own in details.items()
        }
    matmul = first["jaxda"]["matmul_gflops"] / max(first[name]["matmul_gflops"] for name in twins)
    return summary | {"matmul_ratio": matmul, "seeds": seeds, "cores": usable_cores()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", type=Path, help="also write the results here")
    parser.add_argument("--papers", nargs="+", choices=PAPERS, default=list(PAPERS))
    parser.add_argument(
        "--sizes", nargs="+", choices=("paper", "other"), default=["paper", "other"]
    )
    parser.add_argument("--preset", default="", help="such as small; default: the papers' sizes")
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    parser.add_argument("--seeds", type=int, default=GPU_SEEDS if ON_GPU else usable_cores())
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--together", action="store_true", help="compile all papers at once")
    options = parser.parse_args()
    processes = min(options.seeds, GPU_PROCESSES if ON_GPU else usable_cores())
    results: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache  # Both sides compile from nothing.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # They share a GPU.
        for size in options.sizes:
            works = {
                p: work(p, size == "other", options.preset, options.precision)
                for p in options.papers
            }
            seeds, details = options.seeds if size == "paper" else 1, {}
            for some in [works] if options.together else [{p: of} for p, of in works.items()]:
                details |= measure(some, seeds, processes, options.rounds, options.together)
                print(json.dumps(summarise(details, works, seeds)), file=sys.stderr)
            found = summarise(details, works, seeds) | {"details": details}
            results |= found if size == "paper" else {"other_size": found}
    print(text := json.dumps(results, indent=2))
    if options.json:
        options.json.write_text(text + "\n")


if __name__ == "__main__":
    main()
