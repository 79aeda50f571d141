"""What several test files share: a tiny experiment, and ways to run and inspect it."""

import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import jax
import numpy as np
import pytest
from jaxda.configs.mcd_oc_phm import AS_PRINTED

from jaxda import cli
from jaxda.config import defaults, override
from jaxda.config_files import load_config
from jaxda.datasets import simulated_faults
from jaxda.training import checkpoints

ROOT = Path(__file__).parent.parent
TINY = {
    "source": "3",
    "target": "2",
    "data.history": 2,
    "model.filters": (4, 4),
    "model.kernels": (3, 3),
    "model.pools": (4, 32),
    "model.hidden": 8,
    "model.head": (8,),
    # Where the demo's config differs from the defaults, so that both give the same experiment.
    **AS_PRINTED,
    "train.epochs": 2,
    "train.steps_per_epoch": 3,
    "train.batch_size": 8,
    "train.learning_rate": 2e-4,
}


def tiny(**changes):
    """`train__epochs=1` changes train.epochs."""
    return override(defaults(), TINY | {k.replace("__", "."): v for k, v in changes.items()})


def tiny_diagnosis(**changes):
    """Four simulated bearing classes, for a network that compiles in a moment."""
    settings = {
        "compare": False,
        "source": "0",
        "target": "3",
        "data.window": 256,
        "data.step": 256,
        "data.max_samples": 8192,
        "data.front_end": "bands",
        "data.scaling": "none",
        "data.augment": "",
        "model.extractor": "dense",
        "model.width": 0.06,
        "model.discriminator": (8,),
        "train.epochs": 2,
        "train.steps_per_epoch": 3,
        "train.batch_size": 16,
        "runtime.figures": False,
    }
    changes = {k.replace("__", "."): v for k, v in changes.items()}
    return override(load_config("dcadc_cwru:demo"), settings | changes)


def write_manifest(folder, **columns):
    """The simulated bearings at conditions 0 and 3, as a user's files."""
    bearings = simulated_faults.bearings()
    rows = bearings.table[bearings.table["domain"].isin(["0", "3"])]
    table = rows[["domain", "label", "sample_rate"]].assign(**columns)
    table["path"] = table["domain"] + "_" + rows["label"] + ".npy"
    folder.mkdir(parents=True, exist_ok=True)
    for name, signal in zip(table["path"], bearings.read(rows), strict=True):
        np.save(folder / name, signal[:8192])
    table.to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def needs_data(name):
    root = os.environ.get("JAXDA_DATA")
    return pytest.mark.skipif(not (root and Path(root, name).is_dir()), reason=f"needs {name}")


def flags(**changes):
    settings = TINY | {k.replace("__", "."): v for k, v in changes.items()}
    overrides = [f"--config.{name}={value}" for name, value in settings.items()]
    return ["train", "--config", "mcd_oc_phm:demo", "--config.compare=false", *overrides]


def launch_file(path, **fields):
    """A sweep of the tiny experiment. `changes` go to its config."""
    changes = TINY | fields.pop("changes", {})
    fields = {"methods": ["source_only"], "tasks": {"A": {"target": "2"}}} | fields
    path.write_text(
        "from jaxda.config import defaults, override\n"
        "from jaxda.sweeps import Sweep\n"
        "def get_sweep(preset=''):\n"
        f"    return Sweep(override(defaults(), {changes!r}), **{fields!r})\n",
        encoding="utf-8",
    )
    return str(path)


def start(*arguments, **options):
    command = [sys.executable, "-m", "jaxda", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, **pipes, **options)


def finish(process, status=0):
    output, _ = process.communicate(timeout=400)
    assert process.returncode == status, output
    return output


def wait_for(condition, process=None, seconds=240, pause=0.002):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return value


def read(path):
    return json.loads(path.read_text())


def log(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return sorted(lines, key=lambda line: (line["seed"], line["step"]))


def saved_step(folder, seed=0):
    return checkpoints.latest_step(folder / "checkpoints" / f"seed_{seed}")


def final_state(folder, seed=0):
    path = folder / "checkpoints" / f"seed_{seed}"
    return checkpoints.restore(path, checkpoints.latest_step(path))["state"]


def identical(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


def snapshot(folder):
    """Every file's content and time, to show that nothing was touched."""
    paths = [p for p in folder.rglob("*") if p.is_file() and p.name != ".lock"]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def jaxda_says(*arguments):
    return cli.main(list(map(str, arguments)))


def unpack(name, folder):
    """One of tests/stored: its run, with a few signals and their manifest."""
    with zipfile.ZipFile(ROOT / f"tests/stored/format_1_{name}.zip") as archive:
        archive.extractall(folder)
    return folder
