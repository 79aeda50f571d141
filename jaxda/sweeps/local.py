"""Run groups of jobs in worker processes, so that a hard crash costs only one group."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from jaxda import backend
from jaxda.progress import say
from jaxda.sweeps import worker
from jaxda.sweeps.plan import Job
from jaxda.training import interrupts

# A process keeps its compiled programs for the next group, but its memory piles up.
GROUPS_PER_PROCESS = 12


def run(workdir: Path, groups: Sequence[Sequence[Job]], workers: int = 1) -> None:
    context = multiprocessing.get_context("spawn")  # JAX's threads do not survive a fork.
    waiting = deque(enumerate(groups, 1))

    def work_through(signals: list[int]) -> None:
        while waiting and not signals:
            with ProcessPoolExecutor(1, context, _start_worker, (workers,)) as pool:
                for _ in range(GROUPS_PER_PROCESS):
                    if signals or not run_next(pool, signals):
                        break

    def run_next(pool: ProcessPoolExecutor, signals: list[int]) -> bool:
        try:
            number, jobs = waiting.popleft()
        except IndexError:
            return False
        say(f"[{number}/{len(groups)}] {jobs[0].method} on {jobs[0].task}")
        try:
            pool.submit(worker.run_group, workdir, jobs).result()
        except BrokenProcessPool:
            if not signals:
                worker.record_error(workdir, jobs, "Its process died, perhaps out of memory.")
            return False
        return True

    with interrupts.deferred() as signals, ThreadPoolExecutor(workers) as threads:
        _await([threads.submit(work_through, signals) for _ in range(workers)], signals)


def _await(futures: list[Future[None]], signals: list[int]) -> None:
    """Passes a stop signal on to the workers, which save before they return."""
    told = set()
    while wait(futures, timeout=0.2).not_done:
        for child in multiprocessing.active_children() if signals else ():
            if child.pid not in told:
                told.add(child.pid)
                child.terminate()
    for future in futures:
        future.result()


def _start_worker(workers: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and tells this one.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if workers > 1:  # Each would otherwise take three quarters of a GPU's memory.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", f"{0.85 / workers:.3f}")
    backend.configure()


def _die_with_parent() -> None:
    """An orphan would keep its folders locked against the next attempt."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
