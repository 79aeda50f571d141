"""One-dimensional convolution and max pooling, with forms that are fast inside a loop on CPU.

Signals are (batch, length, channels) and weights (kernel, channels, filters). Padding keeps the
length.
"""

import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models import first_layer


def conv(x: Array, weights: Array) -> Array:
    return (_conv_on_cpu if jax.default_backend() == "cpu" else _conv)(x, weights)


def conv_pool(x: Array, weights: Array, pool: int) -> tuple[Array, Array, Array]:
    """The max-pooled convolution, with each filter's mean and variance before pooling."""
    batch, length, channels = x.shape
    if channels == 1 and length % pool == 0 and jax.default_backend() == "cpu":
        padded = jnp.pad(x[..., 0], ((0, 0), _padding(len(weights))))
        return first_layer.conv_pool(padded, weights[:, 0], pool)
    y = conv(x, weights)
    # Keep this a reduction. Given a maximum over slices, XLA on CPU (jax 0.10) writes the gradient
    # over `y` while it still reads the slices, and the result is silently wrong.
    pooled = y[:, : length - length % pool].reshape(batch, length // pool, pool, -1).max(2)
    return pooled, y.mean((0, 1)), y.var((0, 1))


def _padding(kernel: int) -> tuple[int, int]:
    return (kernel - 1) // 2, kernel // 2


def _correlate(x: Array, weights: Array, padding: tuple[int, int]) -> Array:
    layout = ("NWC", "WIO", "NWC")
    return jax.lax.conv_general_dilated(x, weights, (1,), [padding], dimension_numbers=layout)


def _conv(x: Array, weights: Array) -> Array:
    return _correlate(x, weights, _padding(len(weights)))


def _conv_gradients(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """Both in the forward pass's layout: inside a loop, XLA has a fast CPU kernel for no other."""
    x, weights = inputs
    kernel, channels, filters = weights.shape
    before, after = _padding(kernel)
    by_x = _correlate(gradient, weights[::-1].swapaxes(1, 2), (after, before))
    # With the padded signals laid end to end, each channel is one long signal to correlate.
    joined = jnp.pad(x, ((0, 0), (before, after), (0, 0))).reshape(-1, channels)
    taps = jnp.pad(gradient, ((0, 0), (0, kernel - 1), (0, 0))).reshape(-1, 1, filters)
    by_weights = _correlate(joined.T[..., None], taps, (0, kernel - 1))
    return by_x, by_weights.swapaxes(0, 1)


_conv_on_cpu = jax.custom_vjp(_conv)
_conv_on_cpu.defvjp(lambda x, weights: (_conv(x, weights), (x, weights)), _conv_gradients)
