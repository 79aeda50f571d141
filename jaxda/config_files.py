"""Find and run the Python files that describe experiments."""

import re
import runpy
import traceback
from importlib import resources
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from jaxda.config import Config
from jaxda.errors import UserError, unknown


def load_config(spec: str) -> Config:
    """`spec` is a file or a shipped config's name, with an optional `:preset`."""
    config = call_file(spec, "configs", "get_config")
    if not isinstance(config, ConfigDict):
        raise UserError(f"get_config in {spec} must return a config: start from defaults().")
    return config


def call_file(spec: str, shipped: str, function: str) -> Any:
    """Calls `function` of a file, with the preset if there is one. `shipped` names their folder."""
    name, *preset = re.split(r":(?=[^\\/]*$)", spec, maxsplit=1)
    path = _find(Path(name), shipped)
    try:
        namespace = runpy.run_path(str(path))
        if function not in namespace:
            raise UserError(f"{path} must define {function}(preset).")
        return namespace[function](*preset)
    except UserError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise UserError(f"{path}{line}: {type(error).__name__}: {error}") from error


def _find(path: Path, shipped: str) -> Path:
    if path.is_file():
        return path
    folder = Path(str(resources.files(f"jaxda.{shipped}")))
    choices = {file.stem: file for file in sorted(folder.glob("[!_]*.py"))}
    if str(path.parent) in (".", shipped) and path.stem in choices:
        return choices[path.stem]
    raise unknown("file or name", str(path), choices)
