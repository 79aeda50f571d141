"""The general recipe for remaining life, on PHM2012's six tasks.

jaxda sweep launch/rul.py    # also :demo
jaxda sweep launch/rul.py --config.data.test_filter=split=test,extra    # all 11 other bearings
"""

from jaxda.launch.mcd_oc import TASKS

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.sweeps import Sweep


def get_sweep(preset: str = "") -> Sweep:
    config = load_config(f"rul:{preset}")
    if preset != "demo":
        config = override(config, {"data.name": "phm2012"})
    return Sweep(config, [config.method], TASKS, seeds=3)
