"""DenseNet-LMMD's Figure 6: LMMD against MMD on the features.

jaxda sweep launch/dense_lmmd_distance.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "mmd": {"model.subdomains": False},
    "lmmd": {},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dense_lmmd_cwru:{preset}"),
        ROWS,
        pairs("cwru", "3", "2") | pairs("cwru", "3", "0"),
        seeds=10,
    )
