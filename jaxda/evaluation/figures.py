"""The figures of remaining-life runs, and of reports."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from jaxda.errors import printable
from jaxda.evaluation.canvas import canvas
from jaxda.evaluation.comparison import MEAN, Entry

METHOD_COLOUR, OTHER_COLOURS = "#0072B2", ("#999999", "#E69F00")
MAX_PANELS = 24


def draw_lives(
    path: Path,
    test: pd.DataFrame,
    method: str,
    by_seed: np.ndarray,
    others: Mapping[str, np.ndarray],
    title: str,
) -> None:
    """Predicted against true life, a panel for each unit. `test` has `unit`, `time` and `label`."""
    units = test["unit"].unique()[:MAX_PANELS]
    columns = min(len(units), 3)
    rows = -(-len(units) // columns)
    with canvas(path, 1.6 + 3.8 * columns, 0.9 + 2.7 * rows) as figure:
        for i, unit in enumerate(units):
            axes = figure.add_subplot(rows, columns, i + 1)
            own = (test["unit"] == unit).to_numpy()
            minutes, seeds = test["time"][own] / 60, by_seed[:, own]
            axes.plot(minutes, test["label"][own], "k--", linewidth=1.2, label="true")
            for (name, values), colour in zip(others.items(), OTHER_COLOURS, strict=False):
                axes.plot(minutes, values[own], color=colour, linewidth=0.9, label=name)
            axes.plot(minutes, seeds.mean(0), color=METHOD_COLOUR, linewidth=1.1, label=method)
            if len(seeds) > 1:
                low, high = np.percentile(seeds, [10, 90], axis=0)
                label = f"middle 80 % of {len(seeds)} seeds"
                axes.fill_between(
                    minutes, low, high, color=METHOD_COLOUR, alpha=0.2, lw=0, label=label
                )
            axes.set(title=unit, xlabel="Minutes in service", ylim=(-0.02, 1.02))
            axes.set_ylabel("" if i % columns else "Share of life left")
        handles, labels = axes.get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False)
        figure.suptitle(title)


def draw_comparison(entries: Sequence[Entry], metric: str) -> bytes:
    """A PNG with a panel for each task: every row's mean, its interval and the published figure."""
    rows = list(dict.fromkeys(entry.row for entry in entries))
    tasks = list(dict.fromkeys(entry.task for entry in entries))
    size = 0.8 + 0.08 * max(map(len, rows)) + 1.6 * len(tasks), 0.9 + 0.27 * len(rows)
    with canvas(png := io.BytesIO(), *size) as figure:
        panels = figure.subplots(1, len(tasks), sharex=True, sharey=True, squeeze=False)[0]
        for entry in entries:
            axes, y = panels[tasks.index(entry.task)], rows.index(entry.row)
            colour = METHOD_COLOUR if entry.kind == "method" else OTHER_COLOURS[0]
            if entry.score:
                axes.plot(entry.score.mean, y, "o", color=colour, markersize=4)
            if entry.score and entry.score.low is not None:
                axes.plot([entry.score.low, entry.score.high], [y, y], color=colour)
            if entry.published is not None:
                axes.plot(entry.published, y, "x", color=OTHER_COLOURS[1], markersize=5)
        for axes, task in zip(panels, tasks, strict=True):
            axes.set(
                title=textwrap.fill(printable(task or MEAN), 18),
                xlabel=metric,
                ylim=(len(rows) - 0.5, -0.5),
            )
            axes.set_yticks(range(len(rows)), list(map(printable, rows)))
            axes.grid(color="0.92")
    return png.getvalue()
