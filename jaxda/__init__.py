"""Domain adaptation for bearing and gearbox diagnosis and prognosis, in JAX."""

__version__ = "0.1.0"
