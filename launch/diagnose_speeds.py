"""The general recipe across PHM2009's speeds: it adapts on run 1, and is tested on run 2.

jaxda sweep launch/diagnose_speeds.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol, pairs

DATA = {"data.name": "phm2009", "data.target_filter": "run=1", "data.test_filter": "run=2"}
TASKS = pairs("phm2009", ["30", "35", "40", "45"])


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
