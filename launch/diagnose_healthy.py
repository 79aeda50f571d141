"""The general recipe on targets that are all healthy, or nine tenths healthy.

jaxda sweep launch/diagnose_healthy.py    # also :demo
"""

from jaxda.sweeps import Sweep, hard_protocol, pairs

ENDS = {"cwru": ["0", "3"], "phm2009": ["30", "45"]}
MIXES = {"all": {"data.target_classes": "healthy"}, "90 %": {"data.healthy_share": 0.9}}
DATA = {}
TASKS = {
    f"{name} {pair} {mix}": {"data.name": name, **task, **changes}
    for name, ends in ENDS.items()
    for pair, task in pairs(name, ends).items()
    for mix, changes in MIXES.items()
}


def get_sweep(preset: str = "") -> Sweep:
    return hard_protocol(preset, DATA, TASKS)
