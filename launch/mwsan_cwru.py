"""MWSAN and its baselines on CWRU's bearings, with targets that lack classes.

jaxda sweep launch/mwsan_cwru.py    # also :small and :demo
"""

from jaxda.launch.mwsan_phm2009 import ROWS

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, partial_tasks


def get_sweep(preset: str = "") -> Sweep:
    config = load_config(f"mwsan_gearbox:{preset}")
    if preset == "demo":
        return Sweep(config, ROWS, partial_tasks("simulated_gearbox", "01"), seeds=3)
    config = override(config, {"data.name": "cwru", "data.step": 256})
    return Sweep(config, ROWS, partial_tasks("cwru", ["0", "3"]), seeds=3)
