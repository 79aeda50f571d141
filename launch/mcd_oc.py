"""Table 4 of MCD_OC (Han et al., 2024): its six methods and source-only, on six PHM2012 tasks.

jaxda sweep launch/mcd_oc.py          # the paper's settings, for an accelerator
jaxda sweep launch/mcd_oc.py:small    # a narrow network, for a CPU
jaxda sweep launch/mcd_oc.py:demo     # simulated data
"""

from jaxda.configs.mcd_oc_phm import AS_PRINTED

from jaxda.config_files import load_config
from jaxda.sweeps import Sweep

TASKS = {f"C{s}{t}": {"source": s, "target": t} for s in "123" for t in "123" if s != t}
MAE = {
    "ddc": (0.179, 0.118, 0.224, 0.212, 0.160, 0.307),
    "dann": (0.120, 0.070, 0.271, 0.227, 0.166, 0.413),
    "coral": (0.146, 0.065, 0.230, 0.198, 0.162, 0.414),
    "ddc_oc": (0.174, 0.080, 0.184, 0.195, 0.160, 0.323),
    "mcd": (0.125, 0.068, 0.229, 0.217, 0.165, 0.385),
    "mcd_oc": (0.117, 0.084, 0.163, 0.178, 0.160, 0.202),
}
RMSE = {
    "ddc": (0.218, 0.136, 0.258, 0.246, 0.208, 0.354),
    "dann": (0.149, 0.092, 0.311, 0.257, 0.213, 0.442),
    "coral": (0.167, 0.080, 0.269, 0.238, 0.234, 0.435),
    "ddc_oc": (0.209, 0.116, 0.223, 0.219, 0.210, 0.363),
    "mcd": (0.150, 0.086, 0.274, 0.253, 0.219, 0.426),
    "mcd_oc": (0.144, 0.106, 0.220, 0.216, 0.208, 0.234),
}


def get_sweep(preset: str = "") -> Sweep:
    published = {
        method: {
            metric: dict(zip(TASKS, table[method], strict=True))
            for metric, table in {"mae": MAE, "rmse": RMSE}.items()
        }
        for method in MAE
    }
    rows = {name: {"method": name} for name in ("source_only", *MAE)}
    return Sweep(
        load_config(f"mcd_oc_phm:{preset}"),
        methods=rows | {"mcd_oc (as printed)": AS_PRINTED},
        tasks=TASKS,
        seeds=3,
        published=published,
    )
