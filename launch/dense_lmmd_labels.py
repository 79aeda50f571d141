"""DenseNet-LMMD's Figure 7: with and without MMD on the predicted labels.

jaxda sweep launch/dense_lmmd_labels.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "no label term": {"weights.label_mmd": 0},
    "label term": {},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dense_lmmd_cwru:{preset}"),
        ROWS,
        pairs("cwru", "1", "3") | pairs("cwru", "3", "0"),
        seeds=10,
    )
