"""DCADC's Table 10: MFPT, from the lowest load to ever higher ones.

jaxda sweep launch/dcadc_scenario3.py    # also :small and :demo
"""

from jaxda.launch.dcadc_scenario1 import ROWS

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs


def get_sweep(preset: str = "") -> Sweep:
    loads = "123" if preset == "demo" else ("50", "100", "150", "200", "250", "300")
    published = {"dcadc": {"accuracy": {"Mean": 0.9972}}}
    config = load_config(f"dcadc_mfpt:{preset}")
    # With no varied speed in the config, that row would repeat dcadc's.
    rows = {k: row for k, row in ROWS.items() if config.data.augment or k != "dcadc (as printed)"}
    return Sweep(config, rows, pairs("mfpt", "0", loads), seeds=3, published=published)
