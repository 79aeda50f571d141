"""DenseNet-LMMD's Table 8: XJTU-SY at 12 kN and 11 kN, in both directions.

jaxda sweep launch/dense_lmmd_xjtu.py    # also :small and :demo
"""

from jaxda.launch.dense_lmmd import ROWS

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(load_config(f"dense_lmmd_xjtu:{preset}"), ROWS, pairs("xjtu_sy", "12"), seeds=10)
