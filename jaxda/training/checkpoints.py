"""One run's checkpoints: a folder for each saved step. Every call to orbax is here.

orbax writes a step under a temporary name and then renames it, so a numbered folder is whole.
"""

import shutil
from pathlib import Path
from typing import Any

import orbax.checkpoint as ocp

from jaxda.errors import UserError

KEPT = 2


def steps(folder: Path) -> list[int]:
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal())


def latest_step(folder: Path) -> int:
    return max(steps(folder), default=0)


def save(folder: Path, step: int, tree: Any, keep_every: int | None = None) -> None:
    """Returns once the checkpoint is complete. Old ones go, but for multiples of `keep_every`."""
    for leftover in folder.glob("*.*"):  # Of a save or a removal that was killed.
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        _checkpointer().save(folder.absolute() / str(step), args=ocp.args.StandardSave(tree))
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not save a checkpoint in {folder} ({error}). Earlier ones are intact: "
            "make room, then run the same command again."
        ) from error
    for old in steps(folder)[:-KEPT]:
        if keep_every is None or old % keep_every:
            shutil.rmtree((folder / str(old)).rename(folder / f"{old}.removed"))


def restore(folder: Path, step: int, like: Any = None) -> Any:
    """As NumPy arrays: in the structure of `like`, or else as nested dictionaries."""
    path = folder.absolute() / str(step)
    try:
        return _checkpointer().restore(path, args=ocp.args.StandardRestore(like))
    except Exception as error:  # orbax and tensorstore raise many kinds, plain Exception too.
        raise UserError(
            f"The checkpoint {path} cannot be read. Remove that folder and run the same command "
            "again, to go on from the checkpoint before it."
        ) from error


def _checkpointer() -> ocp.Checkpointer:
    return ocp.Checkpointer(ocp.StandardCheckpointHandler())
