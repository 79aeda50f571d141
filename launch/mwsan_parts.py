"""MWSAN without each of its parts, and with the other readings of its class weights.

jaxda sweep launch/mwsan_parts.py    # also :small and :demo
"""

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep

ROWS = {
    "source_only": {"method": "source_only"},
    "mwsan": {},
    "one head": {"model.scales": (256,)},
    "no instance weights": {"model.instance_weights": False},
    "no class weights": {"model.weighting": "none"},
    "matched on logits": {"model.match_softmax": False},
    "count by BIC": {"model.known_count": False},
    "weights mass": {"model.weighting": "mass"},
    "weights inverse": {"model.weighting": "inverse"},
    "weights relative": {"model.weighting": "relative"},
}


def get_sweep(preset: str = "") -> Sweep:
    return Sweep(load_config(f"mwsan_gearbox:{preset}"), ROWS, {"hardest": {}}, seeds=3)
