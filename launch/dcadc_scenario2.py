"""DCADC's Table 9: CWRU without the ball faults, from the lowest and the highest load.

jaxda sweep launch/dcadc_scenario2.py    # also :small and :demo
"""

from jaxda.launch.dcadc_scenario1 import ROWS

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

RACES = "healthy,inner_007,inner_014,inner_021,outer_007,outer_014,outer_021"


def get_sweep(preset: str = "") -> Sweep:
    classes = "healthy,inner,outer" if preset == "demo" else RACES
    return Sweep(
        override(load_config(f"dcadc_cwru:{preset}"), {"data.classes": classes}),
        ROWS,
        pairs("cwru", "0", "123") | pairs("cwru", "3", "210"),
        seeds=3,
        published={"dcadc": {"accuracy": {"Mean": 1.0}}},
    )
