"""DenseNet-LMMD's Table 4: one, two and three dense blocks.

jaxda sweep launch/dense_lmmd_depth.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "1 block": {"model.blocks": 1},
    "2 blocks": {},
    "3 blocks": {"model.blocks": 3},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(load_config(f"dense_lmmd_cwru:{preset}"), ROWS, pairs("cwru", "3", "0"), seeds=10)
