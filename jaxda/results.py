"""Gather a folder's finished seeds into results.json, the figure and a summary to print."""

import functools
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxda
from jaxda import files
from jaxda.evaluation.figures import draw_lives
from jaxda.evaluation.formats import plain_table
from jaxda.evaluation.metrics import life_errors, summarise
from jaxda.evaluation.report import number, spread
from jaxda.problem import Problem
from jaxda.run_folder import RunFolder

LIBRARIES = ("jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy")


@functools.cache
def environment() -> dict[str, Any]:
    versions = {"jaxda": jaxda.__version__, "python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in LIBRARIES}
    return {"device": jax.local_devices()[0].device_kind, "versions": versions}


def write_results(
    folder: RunFolder, problem: Problem, baseline: RunFolder | None = None
) -> dict[str, Any]:
    """Covers every seed that ever finished in the folder. Nothing is written if nothing is new."""
    config, truth = folder.config, problem.test_rows["label"].to_numpy()
    runs, predictions = _read_seeds(folder)
    environments = [{name: run.pop(name) for name in environment()} for run in runs]
    results = {
        "format_version": files.FORMAT_VERSION,
        "method": config.method,
        "source": config.source,
        "target": config.target,
        "simulated": problem.description["simulated"],
        "monitored": config.monitor,
        "runs": runs,
        "summary": _summary(runs),
        "failed": len(runs) - len(predictions),
        "references": {name: life_errors(truth, p) for name, p in problem.references.items()},
        "data": problem.description,
        "code": folder.identity["code"],
        "device": ", ".join(sorted({used["device"] for used in environments})),
        "versions": environments[-1]["versions"],
    }
    others = {"ridge": problem.references["ridge"]}
    if baseline:
        baseline_runs, baseline_predictions = _read_seeds(baseline)
        results["source_only"] = _summary(baseline_runs)
        if len(baseline_predictions):
            others["source_only"] = baseline_predictions.mean(0)

    if not files.holds_json(folder.path / "results.json", results):
        if len(predictions):
            table = problem.test_rows.assign(predicted=predictions.mean(0), **others)
            files.write_text(folder.path / "test_predictions.csv", table.to_csv(index=False))
            figure = folder.path / "figures" / "remaining_life.png"
            draw_lives(
                figure, problem.test_rows, config.method, predictions, others, title(results)
            )
        files.write_json(folder.path / "results.json", results)
    return results


def _read_seeds(folder: RunFolder) -> tuple[list[dict[str, Any]], np.ndarray]:
    runs, predictions = [], []
    for run in folder.read_seeds():
        if run["status"] == "ok":
            predictions.append(np.array(run.pop("predictions"), np.float32))
        runs.append(run)
    return runs, np.array(predictions)


def _summary(runs: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    return summarise([run["metrics"] for run in runs if run["status"] == "ok"])


def title(results: dict[str, Any]) -> str:
    data = "Simulated data" if results["simulated"] else results["data"]["name"]
    return f"{data}, condition {results['source']} to {results['target']}"


def describe(results: dict[str, Any], folder: Path) -> str:
    def over_seeds(summary: dict[str, Any]) -> list[str]:
        if not summary:
            return ["failed", "failed", "0"]
        cells = [spread(s["mean"], s["std"] if s["n"] > 1 else None) for s in summary.values()]
        return [*cells, str(summary["mae"]["n"])]

    rows = [[results["method"], *over_seeds(results["summary"])]]
    if "source_only" in results:
        rows.append(["source_only", *over_seeds(results["source_only"])])
    for name, errors in results["references"].items():
        rows.append([name, *map(number, errors.values()), ""])
    lines = [f"{title(results)}: last epoch, on {', '.join(results['data']['units']['test'])}", ""]
    lines += [plain_table(["Method", "MAE", "RMSE", "Seeds"], rows), ""]
    for run in results["runs"]:
        if failure := run.get("failure"):
            terms = ", ".join(failure["terms"])
            lines.append(f"Seed {run['seed']} diverged at step {failure['step']} ({terms}).")
    return "\n".join([*lines, f"Results and figures are in {folder}"])
