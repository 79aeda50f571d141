"""DenseNet-LMMD's Figure 5: constant weights on its two terms, against the ramp.

jaxda sweep launch/dense_lmmd_penalty.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {
    "source_only": {"method": "source_only"},
    **{
        f"constant {w}": {"train.ramp": False, "weights.lmmd": 0.3 * w, "weights.label_mmd": w}
        for w in (0, 0.01, 0.5, 1, 10)
    },
    "ramp": {},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dense_lmmd_cwru:{preset}"),
        ROWS,
        pairs("cwru", "0", "3") | pairs("cwru", "3", "0"),
        seeds=10,
    )
