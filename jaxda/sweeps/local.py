"""Run groups of jobs in turn in a worker process, so that even a hard crash costs only one."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from jaxda import backend
from jaxda.evaluation.formats import printable
from jaxda.progress import say
from jaxda.sweeps import worker
from jaxda.sweeps.plan import Job
from jaxda.training import interrupts


def run(workdir: Path, groups: Sequence[Sequence[Job]]) -> None:
    # Spawned, because JAX's threads do not survive a fork.
    new_pool = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"), _start_worker)
    with interrupts.deferred() as signals, ExitStack() as pools:
        pool = pools.enter_context(new_pool())
        for number, jobs in enumerate(groups, 1):
            say(f"[{number}/{len(groups)}] {printable(f'{jobs[0].method} on {jobs[0].task}')}")
            try:
                _await(pool.submit(worker.run_group, workdir, jobs), signals)
            except BrokenProcessPool:
                if not signals:
                    worker.record_error(workdir, jobs, "Its process died, perhaps out of memory.")
                    pool = pools.enter_context(new_pool())
            if signals:
                break


def _await(future: Future[None], signals: list[int]) -> None:
    """Passes a stop signal on to the worker, which saves before it returns."""
    told = False
    while not wait([future], timeout=0.2).done:
        if signals and not told:
            told = True
            for child in multiprocessing.active_children():
                child.terminate()
    future.result()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and tells this one.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    backend.configure()


def _die_with_parent() -> None:
    """An orphan would keep its folders locked against the next attempt."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
