"""The settings that the commands choose for their own process. Importing changes none."""

import gc
import os

from jaxda import files


def configure() -> None:
    """Call before JAX first computes. What the user has set stays."""
    # Its idle threads spin after each small factorisation, on the cores that training needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing and tracing make a million lasting objects, which the default would scan many times.
    gc.set_threshold(50_000)
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(files.cache_root() / "compiled"))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    chosen = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] < 0 and not chosen:
        # Each core becomes a device, so seeds spread over cores as they do over GPUs.
        jax.config.update("jax_num_cpu_devices", usable_cores())


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
