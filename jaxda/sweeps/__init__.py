"""Methods x tasks x settings x seeds, on this machine or on Slurm."""

from jaxda.sweeps.plan import Sweep

__all__ = ["Sweep"]
