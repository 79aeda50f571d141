"""The general recipe where the CWRU target has a fault type that the source lacks.

jaxda sweep launch/diagnose_unknown.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol

DATA = {"data.name": "cwru", "source": "3", "target": "0"}
TASKS = {
    fault: {"data.unknown_classes": ",".join(f"{fault}_{size}" for size in ("007", "014", "021"))}
    for fault in ("inner", "ball", "outer")
}


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
