"""Run groups of jobs in turn, each in a process of its own.

A hard crash then costs only one group, and memory does not pile up over a long sweep.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from jaxda import backend
from jaxda.evaluation.formats import printable
from jaxda.progress import say
from jaxda.sweeps import worker
from jaxda.sweeps.plan import Job
from jaxda.training import interrupts


def run(workdir: Path, groups: Sequence[Sequence[Job]]) -> None:
    context = multiprocessing.get_context("spawn")  # JAX's threads do not survive a fork.
    with interrupts.deferred() as signals:
        for number, jobs in enumerate(groups, 1):
            say(printable(f"[{number}/{len(groups)}] {jobs[0].method} on {jobs[0].task}"))
            try:
                with ProcessPoolExecutor(1, context, _start_worker) as pool:
                    _await(pool.submit(worker.run_group, workdir, jobs), signals)
            except BrokenProcessPool:
                if not signals:
                    worker.record_error(workdir, jobs, "Its process died, perhaps out of memory.")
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
