"""The general recipe across CWRU's loads, with ten classes.

jaxda sweep launch/diagnose_loads.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol, pairs

DATA = {"data.name": "cwru"}
TASKS = pairs("cwru", "0123")


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
