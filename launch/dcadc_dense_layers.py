"""DCADC's Table 11: more dense layers, and so a smaller share of weights in convolutions.

jaxda sweep launch/dcadc_dense_layers.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "1 dense layer": {"model.head": ()},
    "2 dense layers": {"model.head": (512,)},
    "3 dense layers": {"model.head": (512, 512)},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dcadc_cwru:{preset}"),
        ROWS,
        pairs("cwru", "0", "1") | pairs("cwru", "2", "0"),
        seeds=3,
    )
