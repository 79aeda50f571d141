"""MWSAN and its baselines on the planetary gearbox's features, with targets that lack classes.

jaxda sweep launch/mwsan_dds.py    # also :small and :demo
"""

from jaxda.launch.mwsan_phm2009 import ROWS

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, partial_tasks


def get_sweep(preset: str = "") -> Sweep:
    config = load_config(f"mwsan_gearbox:{preset}")
    if preset == "demo":
        return Sweep(config, ROWS, partial_tasks("simulated_gearbox", "01"), seeds=3)
    # The load moves these features far more than a fault does, so each domain is normalised alone.
    config = override(config, {"data.name": "dds", "model.statistics": "apart"})
    return Sweep(config, ROWS, partial_tasks("dds", ["1", "4"]), seeds=3)
