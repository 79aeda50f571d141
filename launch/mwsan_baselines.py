"""Every baseline on MWSAN's network and hardest task, scored at every epoch.

jaxda sweep launch/mwsan_baselines.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, against_baselines


def get_sweep(preset: str = "") -> Sweep:
    return against_baselines(load_config(f"mwsan_gearbox:{preset}"))
