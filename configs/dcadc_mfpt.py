"""DCADC: MFPT's three classes, from the lowest load to the highest.

    python -m jaxda.main --config configs/dcadc_mfpt.py    # also :small and :demo

The paper's mean accuracy over six target loads is 99.72 %. Ours is in docs/results.md.
"""

from jaxda.config import Config, override
from jaxda.config_files import load_config

MFPT = {
    "source": "0",
    "target": "300",
    "data.name": "mfpt",
    # At the recorded 48,828 Hz a window holds under two impacts of the outer race's fault.
    "data.sample_rate": 12_207,
    # The shortest record's 2 s. With unequal class shares, alignment turns faults into healthy.
    "data.max_samples": 24_414,
    "data.augment": "",  # This rig's speed never changes.
}


def get_config(preset: str = "") -> Config:
    config = load_config(f"dcadc_cwru:{preset}")
    if preset == "demo":
        return override(config, {"data.classes": "healthy,inner,outer"})
    return override(config, MFPT)
