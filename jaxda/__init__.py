"""Domain adaptation for bearing and gearbox diagnosis and prognosis, in JAX."""

import importlib
from typing import Any

__version__ = "0.2.0"

# Each name's module is imported on first use, so that the command starts fast.
_HOMES = {
    "fit": "api",
    "load": "api",
    "Model": "model",
    "method": "config_files",
    "extractor": "config_files",
    "UserError": "errors",
}
__all__ = ["Model", "UserError", "extractor", "fit", "load", "method"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxda' has no attribute {name!r}")
    return getattr(importlib.import_module(f"jaxda.{_HOMES[name]}"), name)
