"""Domain adaptation for bearing and gearbox diagnosis and prognosis, in JAX."""

import lazy_loader

__version__ = "0.3.0"

# Names are imported on first use, so that the command starts fast. The stub lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
