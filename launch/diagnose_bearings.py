"""The general recipe on bearings that it has not seen: each CWRU fault size is held out in turn.

jaxda sweep launch/diagnose_bearings.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol

DATA = {
    "data.name": "cwru",
    "data.domain": "size",
    "data.label": "fault",
    "data.classes": "inner,ball,outer",
}
TASKS = {
    "007": {"source": "014,021", "target": "007"},
    "014": {"source": "007,021", "target": "014"},
    "021*": {"source": "007,014", "target": "021"},
}


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
