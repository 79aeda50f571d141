"""MWSAN and its baselines on PHM2009's gearbox, with targets that lack classes.

jaxda sweep launch/mwsan_phm2009.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, partial_tasks

ROWS = ["source_only", "dann", "pada", "iwan", "mwsan"]


def get_sweep(preset: str = "") -> Sweep:
    config = load_config(f"mwsan_gearbox:{preset}")
    if preset == "demo":
        return Sweep(config, ROWS, partial_tasks("simulated_gearbox", "01"), seeds=3)
    return Sweep(config, ROWS, partial_tasks("phm2009", ["30", "45"]), seeds=3)
