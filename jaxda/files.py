"""Where jaxda keeps files, and how it writes them so that a crash leaves no half of one."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from jaxda.errors import UserError

FORMAT_VERSION = 1  # Of run and sweep folders.


def cache_root() -> Path:
    """Parsed data and compiled programs: anything here can be made again."""
    return _folder("JAXDA_CACHE", platformdirs.user_cache_path("jaxda"))


def data_root() -> Path:
    return _folder("JAXDA_DATA", cache_root() / "data")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden path to write, which becomes `path` in one step if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, allow_nan=False) + "\n")


def holds_json(path: Path, value: Any) -> bool:
    return path.exists() and read_json(path) == json.loads(json.dumps(value))


def update_json(path: Path, value: Any) -> None:
    if not holds_json(path, value):
        write_json(path, value)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it or remove it.") from error


def read_versioned(path: Path) -> dict[str, Any]:
    stored = read_json(path)
    if stored.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer jaxda. Upgrade to read it.")
    return stored


def with_tuples(stored: Any) -> Any:
    """JSON gives lists where settings have tuples."""
    if isinstance(stored, dict):
        return {name: with_tuples(value) for name, value in stored.items()}
    return tuple(map(with_tuples, stored)) if isinstance(stored, list) else stored


def read_json_lines(path: Path) -> Iterator[Any]:
    """Passes over a line that a crash has torn. An absent file has none."""
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            yield json.loads(line)
