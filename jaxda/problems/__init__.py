"""From a config to arrays: what training may see, and apart from it, what scores the result."""

from jaxda.config import Config
from jaxda.data.recordings import Dataset
from jaxda.problems import diagnosis, life
from jaxda.problems.problem import Problem
from jaxda.problems.reading import open_task, read_task, task_key

__all__ = ["Problem", "open_task", "prepare", "read_task", "task_key"]


def prepare(config: Config, dataset: Dataset | None = None) -> Problem:
    of_goal = diagnosis.prepare if config.data.goal == "diagnosis" else life.prepare
    return of_goal(config, read_task(task_key(config), dataset))
