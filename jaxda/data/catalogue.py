"""The built-in data sets, by name."""

from collections.abc import Callable

from jaxda.data import phm2012, simulated
from jaxda.data.recordings import Dataset

DATASETS: dict[str, Callable[[], Dataset]] = {
    "simulated": simulated.dataset,
    "phm2012": phm2012.dataset,
}
