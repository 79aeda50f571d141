"""Train on arrays, and open a trained model. The top-level package offers both."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxda import experiment
from jaxda.config import Config, override
from jaxda.config_files import load_config
from jaxda.model import Model
from jaxda.readers import arrays, manifest


def fit(
    signals: Sequence[Any],
    *,
    config: str | Path | Config = "diagnose",
    settings: Mapping[str, Any] | None = None,
    workdir: Path | str | None = None,
    **columns: Any,
) -> Model:
    """Trains on one array for each recording. `columns` are those of a manifest.

    `settings` changes the config by dotted names. Without a `workdir` the run lives in a temporary
    folder for as long as the model does, and `Model.save` keeps it.
    """
    base = load_config(str(config)) if isinstance(config, str | Path) else config
    chosen = override(base, {"data.name": "arrays", "data.manifest": "", **(settings or {})})
    dataset = manifest.as_dataset(*arrays.table(signals, manifest.needs(chosen.data.goal), columns))
    folder = Path(workdir or tempfile.mkdtemp(prefix="jaxda-"))
    try:
        experiment.run(chosen, folder, dataset)
        model = Model(folder, chosen.runtime.definitions)
    except BaseException:
        if not workdir:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if not workdir:
        weakref.finalize(model, shutil.rmtree, folder, ignore_errors=True)
    return model


def load(folder: Path | str, config: Path | str | None = None) -> Model:
    """`config` is the file that defines the model's method or extractor, if it is your own."""
    return Model(folder, config)
