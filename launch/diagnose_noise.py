"""The general recipe across CWRU's loads, with white noise at 0 dB on the target.

jaxda sweep launch/diagnose_noise.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol, pairs

DATA = {"data.name": "cwru", "data.target_noise": 1}
TASKS = pairs("cwru", "0123")


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
