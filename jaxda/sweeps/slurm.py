"""Submit groups of jobs as one Slurm job array, and ask squeue what has become of them."""

import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from jaxda import backend, files
from jaxda.errors import UserError
from jaxda.progress import say
from jaxda.run_folder import short_hash
from jaxda.sweeps.plan import Job

POLL_SECONDS = 5.0
MAX_TIMEOUTS = 20  # How often a job may reach its time limit and go back into the queue.


class Resources(NamedTuple):
    """Of each array task. None leaves the choice to the cluster."""

    partition: str | None = None
    gpus: int | None = None
    cpus: int | None = None
    memory: str | None = None
    minutes: int = 240
    account: str | None = None


class _Task:
    def __call__(self, workdir: Path, jobs: Sequence[Job]) -> None:
        backend.configure()
        from jaxda.sweeps import worker

        # submitit requeues at once on the time limit's warning, and ignores SIGTERM. Make both
        # stop the training, which saves, and only then let it requeue.
        warned = []

        def on_warning(number: int, frame: FrameType | None) -> None:
            warned.append(number)
            signal.raise_signal(signal.SIGTERM)

        requeue = signal.signal(signal.SIGUSR2, on_warning)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            worker.run_group(workdir, jobs)
        except KeyboardInterrupt:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Requeueing sends another.
            if warned and callable(requeue):
                requeue(signal.SIGUSR2, None)
            raise SystemExit("jaxda: stopped by Slurm. The job can resume.") from None

    def checkpoint(self, *arguments: Any) -> Any:
        """Tells submitit to run the same call again: the state is in the run folders."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


def require() -> None:
    if not shutil.which("sbatch"):
        raise UserError("sbatch was not found. Use a Slurm login node, or leave out --slurm.")


def submit(workdir: Path, groups: Sequence[Sequence[Job]], resources: Resources) -> str:
    """Returns the array's id."""
    import submitit
    from submitit.core.utils import FailedJobError

    # submitit reads % in a folder's name as a pattern, and sbatch does too.
    if "%" in str(workdir.resolve()):
        raise UserError("Slurm cannot log to a path with % in it. Choose another --workdir.")
    executor = submitit.SlurmExecutor(workdir / "slurm", max_num_timeout=MAX_TIMEOUTS)
    executor.update_parameters(
        job_name=_job_name(workdir),
        partition=resources.partition,
        gres=f"gpu:{resources.gpus}" if resources.gpus else None,
        cpus_per_task=resources.cpus,
        mem=resources.memory,
        time=resources.minutes,
        account=resources.account,
        signal_delay_s=min(90, 15 * resources.minutes),
        additional_parameters={"requeue": True},
    )
    try:
        tasks = executor.map_array(_Task(), [workdir.resolve()] * len(groups), groups)
    except FailedJobError as error:
        raise UserError(f"Slurm refused the jobs: {str(error).strip()}") from error
    ids = {
        job.folder: task.job_id for jobs, task in zip(groups, tasks, strict=True) for job in jobs
    }
    files.write_json(workdir / "slurm" / "jobs.json", _submitted(workdir) | ids)
    return tasks[0].job_id.partition("_")[0]


def in_queue(workdir: Path) -> dict[str, str]:
    """Slurm's state for each run folder that it holds a job for. It needs no accounting."""
    submitted = _submitted(workdir)
    if not submitted or not shutil.which("squeue"):
        return {}
    command = ["squeue", "--noheader", "--array", "--format=%i %T", f"--name={_job_name(workdir)}"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise UserError(f"squeue failed: {answer.stderr.strip()}. Try again when Slurm answers.")
    states = dict(line.split() for line in answer.stdout.splitlines())
    return {folder: states[task] for folder, task in submitted.items() if task in states}


def wait(workdir: Path) -> None:
    if in_queue(workdir):
        say("Waiting for Slurm. Ctrl-C leaves the jobs running, and `jaxda status` shows them.")
    while in_queue(workdir):
        time.sleep(POLL_SECONDS)


def _submitted(workdir: Path) -> dict[str, str]:
    path = workdir / "slurm" / "jobs.json"
    return files.read_json(path) if path.exists() else {}


def _job_name(workdir: Path) -> str:
    return f"jaxda-{short_hash(str(workdir.resolve()))}"
