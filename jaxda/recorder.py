"""Score runs as they train, and write what happens to their folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxda import results
from jaxda.evaluation import selection
from jaxda.evaluation.metrics import life_errors
from jaxda.problem import Problem
from jaxda.progress import Progress
from jaxda.run_folder import RunFolder
from jaxda.training.block import Block, Failure
from jaxda.training.driver import Run


class Recorder:
    """The driver's observer. Labels of the target are read here, and nothing here is fed back."""

    def __init__(self, problem: Problem, folders: Mapping[Path, RunFolder], progress: Progress):
        self._problem, self._folders, self._progress = problem, folders, progress

    def stepped(self, steps: int) -> None:
        self._progress.advance(steps)

    def epoch_ended(self, runs: Sequence[Run], block: Block) -> None:
        epoch = block.step // block.schedule.steps_per_epoch
        folders = [self._folders[run.checkpoints] for run in runs]
        scores = self._score(block) if folders[0].config.monitor else [None] * len(runs)
        for run, folder, means, failure, scored in zip(
            runs, folders, block.epoch_means(), block.failures(), scores, strict=True
        ):
            if failure:
                continue
            line = {"seed": run.member.seed, "epoch": epoch, "step": block.step, "train": means}
            if scored:
                line |= {"metrics": scored["metrics"], "selection": scored["selection"]}
            folder.log(line)
            if folder.config.runtime.tensorboard:
                _log_to_tensorboard(folder.path, line)
            self._progress.epoch(run.member.seed, epoch, means)

    def finished(self, runs: Sequence[Run], block: Block) -> None:
        for run, failure, scored in zip(runs, block.failures(), self._score(block), strict=True):
            if failure is None and scored is None:  # The very last update broke the weights.
                failure = Failure(block.step, ["prediction"])
            record: dict[str, Any] = {"seed": run.member.seed}
            if failure:
                record |= {"status": "failed", "metrics": {}, "failure": failure._asdict()}
            elif scored:
                record |= {"status": "ok"} | scored
            self._folders[run.checkpoints].write_seed(record | results.environment())

    def _score(self, block: Block) -> list[dict[str, Any] | None]:
        """For each member. None where a prediction is not a number."""
        truth, validation = self._problem.test_rows["label"].to_numpy(), self._problem.validation
        on_validation = block.predict(validation.windows) if validation else []
        scores: list[dict[str, Any] | None] = []
        for i, predicted in enumerate(block.predict(self._problem.test)):
            metrics = life_errors(truth, predicted)
            costs = {selection.ORACLE: metrics["mae"]}
            if validation:
                errors = np.abs(on_validation[i] - validation.labels)
                costs |= selection.validation_scores(errors, validation.importance)
            rounded = predicted.astype(np.float64).round(6).tolist()
            scored = {"metrics": metrics, "selection": costs, "predictions": rounded}
            scores.append(scored if np.isfinite(list(costs.values())).all() else None)
        return scores


def _log_to_tensorboard(folder: Path, line: Mapping[str, Any]) -> None:
    from tensorboardX import SummaryWriter

    # A closed file for each epoch, so that a crash loses none.
    seed_folder = folder / "tensorboard" / f"seed_{line['seed']}"
    with SummaryWriter(str(seed_folder), filename_suffix=f".{line['epoch']:05d}") as writer:
        for group in ("train", "metrics", "selection"):
            for name, value in line.get(group, {}).items():
                writer.add_scalar(f"{group}/{name}", value, line["step"])
