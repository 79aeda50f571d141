"""The general recipe from one machine to another: CWRU to MFPT.

jaxda sweep launch/diagnose_machines.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol

DATA = {
    "data.name": "cwru,mfpt",
    "data.domain": "dataset",
    "data.label": "fault",
    "data.classes": "healthy,inner,outer",
}
TASKS = {"cwru-mfpt": {"source": "cwru", "target": "mfpt"}}


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
