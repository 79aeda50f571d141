"""MSCJACN with each of its two terms alone, and with the other reading of its JMMD.

jaxda sweep launch/mscjacn_parts.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "mscjacn": {},
    "no discriminator": {"weights.domain": 0},
    "no jmmd": {"weights.jmmd": 0},
    "both hidden layers": {"model.joint_layers": 2},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(load_config(f"mscjacn_cwru:{preset}"), ROWS, pairs("cwru", "3", "0"), seeds=3)
