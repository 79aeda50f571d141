"""DCADC's Table 1: the step between the windows that train.

jaxda sweep launch/dcadc_step.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

ROWS = {"source_only": {"method": "source_only"}} | {
    f"step {step}": {"data.step": step} for step in (64, 128, 256, 512)
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dcadc_cwru:{preset}"),
        ROWS,
        pairs("cwru", "0", "1") | pairs("cwru", "2", "0"),
        seeds=3,
    )
