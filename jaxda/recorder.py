"""Score runs as they train, and write what happens to their folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxda import files, results, scoring
from jaxda.problems import Problem
from jaxda.progress import Progress
from jaxda.run_folder import RunFolder
from jaxda.training.block import Block, Failure, Predicted
from jaxda.training.driver import Run


class Recorder:
    """The driver's observer. Nothing here is fed back into training."""

    def __init__(self, problem: Problem, folders: Mapping[Path, RunFolder], progress: Progress):
        self._problem, self._folders, self._progress = problem, folders, progress

    def stepped(self, steps: int) -> None:
        self._progress.advance(steps)

    def epoch_ended(self, runs: Sequence[Run], block: Block) -> None:
        epoch = block.step // block.schedule.steps_per_epoch
        folders = [self._folders[run.checkpoints] for run in runs]
        monitored = folders[0].config.monitor
        scores = self._score(self._predict(block)) if monitored else [None] * len(runs)
        for run, folder, means, failure, scored in zip(
            runs, folders, block.epoch_means(), block.failures(), scores, strict=True
        ):
            if failure:
                continue
            classes = self._problem.card.classes
            means = {
                name: dict(zip(classes, mean, strict=True)) if isinstance(mean, list) else mean
                for name, mean in means.items()
            }
            line = {"seed": run.member.seed, "epoch": epoch, "step": block.step, "train": means}
            if scored:
                line |= {"metrics": scored["metrics"], "selection": scored["selection"]}
            folder.log(line)
            if folder.config.runtime.tensorboard:
                _log_to_tensorboard(folder.path, line)
            self._progress.epoch(run.member.seed, epoch, means)

    def finished(self, runs: Sequence[Run], block: Block) -> None:
        by_role = self._predict(block)
        self._keep_features(runs, block, by_role["test"])
        for run, failure, scored in zip(runs, block.failures(), self._score(by_role), strict=True):
            if failure is None and scored is None:  # The very last update broke the weights.
                failure = Failure(block.step, ["prediction"])
            record: dict[str, Any] = {"seed": run.member.seed}
            if failure:
                record |= {"status": "failed", "metrics": {}, "failure": failure._asdict()}
            elif scored:
                record |= {"status": "ok"} | scored
            self._folders[run.checkpoints].write_seed(record | results.environment())

    def _predict(self, block: Block) -> dict[str, Predicted]:
        windows = scoring.scored_windows(self._problem)
        return {role: block.predict(of_role) for role, of_role in windows.items()}

    def _score(self, by_role: Mapping[str, Predicted]) -> list[dict[str, Any] | None]:
        return [
            scoring.score(self._problem, {role: found[i][0] for role, found in by_role.items()})
            for i in range(len(by_role["test"]))
        ]

    def _keep_features(self, runs: Sequence[Run], block: Block, test: Predicted) -> None:
        """Those of a folder's first seed, for the picture of its two domains."""
        samples = self._problem.samples
        folders = [self._folders[run.checkpoints] for run in runs]
        first = [i for i, run in enumerate(runs) if run.member.seed == folders[i].config.seed]
        if not (samples and first and folders[0].config.runtime.figures):
            return
        source = block.predict(samples.source)
        for i in first:
            with files.replacing(folders[i].path / "features.npz") as draft:
                np.savez(draft, source=source[i][1], test=test[i][1])


def _log_to_tensorboard(folder: Path, line: Mapping[str, Any]) -> None:
    from tensorboardX import SummaryWriter

    # A closed file for each epoch, so that a crash loses none.
    seed_folder = folder / "tensorboard" / f"seed_{line['seed']}"
    with SummaryWriter(str(seed_folder), filename_suffix=f".{line['epoch']:05d}") as writer:
        for group in ("train", "metrics", "selection"):
            for name, value in line.get(group, {}).items():
                for suffix, scalar in value.items() if isinstance(value, dict) else [("", value)]:
                    writer.add_scalar(f"{group}/{name}/{suffix}".rstrip("/"), scalar, line["step"])
