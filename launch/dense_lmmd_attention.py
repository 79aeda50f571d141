"""DenseNet-LMMD's Figure 4: where CBAM stands.

jaxda sweep launch/dense_lmmd_attention.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    "no cbam": {"model.attention": "none"},
    "cbam between": {"model.attention": "between"},
    "cbam last": {},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dense_lmmd_cwru:{preset}"),
        ROWS,
        pairs("cwru", "2", "3") | pairs("cwru", "3", "0"),
        seeds=10,
    )
