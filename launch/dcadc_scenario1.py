"""DCADC's Table 8: eight methods among CWRU's loads 0, 1 and 2, with ten classes.

jaxda sweep launch/dcadc_scenario1.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep, pairs

BASELINES = ("dann", "ddc", "coral", "cdan", "dsan", "tsda")
ROWS = {
    "source_only": {"method": "source_only"},
    "cnn": {"method": "source_only", "model.extractor": "cnn"},
    **{name: {"method": name} for name in (*BASELINES, "dcadc")},
    "dcadc (as printed)": {"data.augment": ""},
    "dcadc (random split)": {"data.split": "random"},  # The paper's: windows overlap across it.
}
PUBLISHED = {"dcadc": {"accuracy": {"Mean": 0.998}}}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(
        load_config(f"dcadc_cwru:{preset}"),
        ROWS,
        pairs("cwru", "012"),
        seeds=3,
        published=PUBLISHED,
    )
