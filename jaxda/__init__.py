"""Domain adaptation for bearing and gearbox prognosis, in JAX."""

__version__ = "0.1.0"
