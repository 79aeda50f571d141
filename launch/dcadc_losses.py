"""DCADC's Table 12: every combination of its three added losses.

jaxda sweep launch/dcadc_losses.py    # also :small and :demo
"""

import itertools

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

LOSSES = ("mmd", "lmmd", "bsp")
ROWS = {"source_only": {"method": "source_only"}} | {
    "+".join(("dann", *kept)): {f"weights.{name}": 0 for name in LOSSES if name not in kept}
    for count in range(4)
    for kept in itertools.combinations(LOSSES, count)
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(load_config(f"dcadc_cwru:{preset}"), ROWS, pairs("cwru", "012"), seeds=3)
