"""DenseNet-LMMD: XJTU-SY's healthy, cage and outer-race bearings, from 12 kN to 11 kN.

    python -m jaxda.main --config configs/dense_lmmd_xjtu.py    # also :small and :demo

The data set must be downloaded by hand: see docs/data.md.
"""

from jaxda.config import Config, override
from jaxda.config_files import load_config

PAPER = {"data.name": "xjtu_sy", "source": "1", "target": "2", "data.step": 1024}


def get_config(preset: str = "") -> Config:
    config = load_config(f"dense_lmmd_cwru:{preset}")
    return override(config, {"data.classes": "healthy,ball,outer"} if preset == "demo" else PAPER)
