"""`jaxda data check`: what a data set holds, and everything that is wrong with it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxda.config import Config
from jaxda.data import inspection
from jaxda.data.inspection import Finding
from jaxda.data.recordings import Dataset
from jaxda.data.tasks import Undecided
from jaxda.errors import UserError
from jaxda.evaluation.formats import plain_table
from jaxda.evaluation.signal_figures import draw_signals
from jaxda.problems import reading
from jaxda.readers import manifest

MAX_EXAMPLES, EXAMPLE_SAMPLES = 24, 2**17


class Checkup(NamedTuple):
    overview: str
    findings: list[Finding]


def check(config: Config, figure: Path) -> Checkup:
    """Holds one recording at a time."""
    key, found = reading.task_key(config), []
    if key.manifest:
        table = manifest.read(Path(key.manifest), key.encoding, manifest.needs(key.goal))
        found += [Finding(text) for faults in table["_faults"] for text in faults]
        found += _task_faults(key, table)
    else:
        dataset = reading.open_dataset(key)
        table = dataset.table
        built_in = dict(zip(table.index, dataset.read(table), strict=True))
    kind = "label" if key.goal == "diagnosis" else "unit"
    seconds, read = {}, []
    examples: dict[str, tuple[np.ndarray, float]] = {}

    def recordings() -> Iterator[tuple[Any, np.ndarray]]:
        for i, row in table.to_dict("index").items():
            try:
                signal = manifest.signal(row, key.encoding) if key.manifest else built_in[i]
            except UserError as error:
                found.append(Finding(f"{row['_where']}: {error}"))
                continue
            signal = signal.reshape(len(signal), -1)
            if row["sample_rate"] > 0:
                seconds[i] = len(signal) / row["sample_rate"]
                read.append(row)
                if len(examples) < MAX_EXAMPLES:
                    example = signal[:EXAMPLE_SAMPLES, 0].copy(), row["sample_rate"]
                    examples.setdefault(f"{row['domain']}: {row[kind] or 'unlabelled'}", example)
            yield row, signal

    is_table = not key.manifest and dataset.features
    of_signals = list(inspection.findings(recordings()))
    table = table.assign(seconds=pd.Series(seconds, dtype=float))
    if seconds and not is_table:
        rate = config.data.sample_rate or table["sample_rate"].min()
        window = reading.window_size(config, table["seconds"].dropna(), rate) / rate
        found += of_signals + list(
            inspection.too_short(zip(read, seconds.values(), strict=True), window)
        )
        draw_signals(figure, examples)
    return Checkup(_overview(table, kind), found)


def _task_faults(key: reading.TaskKey, table: pd.DataFrame) -> list[Finding]:
    dataset, notes = Dataset(table, lambda rows: [], own=True), []
    try:
        try:
            reading.open_task(key, dataset)
        except Undecided:
            first = table["domain"].iloc[0]
            notes = [Finding(f"No source is named, so {first!r} is checked as the source.", False)]
            reading.open_task(replace(key, source=first), dataset)
    except UserError as error:
        return notes + [Finding(line) for line in str(error).splitlines()]
    return notes


def _overview(table: pd.DataFrame, kind: str) -> str:
    rows = [
        [
            str(domain),
            str(name) or "(none)",
            str(len(own)),
            f"{own['seconds'].sum():.1f}",
            f"{own['seconds'].min():.3g}" if own["seconds"].notna().any() else "-",
            ", ".join(f"{rate:g}" for rate in sorted(own["sample_rate"].dropna().unique())),
        ]
        for (domain, name), own in table.groupby(["domain", kind], sort=False)
    ]
    header = ["Domain", "Class" if kind == "label" else "Unit", "Recordings", "Seconds"]
    return plain_table([*header, "Shortest", "Hz"], rows)
