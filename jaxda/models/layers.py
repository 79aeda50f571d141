"""The layers that networks share."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models.convolution import conv_pool

# Uniform within ±1/sqrt(fan in), as in PyTorch, where this field's learning rates were set.
fan_in_uniform = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")


def dense(width: int) -> nn.Dense:
    return nn.Dense(width, kernel_init=fan_in_uniform)


class ConvBlock(nn.Module):
    """Convolution, batch normalisation, ReLU and max pooling.

    Pooling comes first, which is exact and leaves the rest a fraction of the data. In training the
    running statistics follow the batch only where the caller makes `batch_stats` mutable.
    """

    filters: int
    kernel: int
    pool: int
    momentum: float = 0.9
    epsilon: float = 1e-5

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        weights = self.param("kernel", fan_in_uniform, (self.kernel, x.shape[-1], self.filters))
        scale = self.param("scale", nn.initializers.ones, (self.filters,))
        bias = self.param("bias", nn.initializers.zeros, (self.filters,))
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, self.filters)
        running_var = self.variable("batch_stats", "var", jnp.ones, self.filters)

        # A negative scale turns the least value into the greatest: pool those filters negated.
        sign = jnp.where(scale < 0, -1.0, 1.0)
        pooled, mean, var = conv_pool(x, weights * sign, self.pool)
        pooled, mean = pooled * sign, mean * sign

        if not train:
            mean, var = running_mean.value, running_var.value
        elif self.is_mutable_collection("batch_stats") and not self.is_initializing():
            running_mean.value += (1 - self.momentum) * (mean - running_mean.value)
            running_var.value += (1 - self.momentum) * (var - running_var.value)
        return nn.relu((pooled - mean) * (scale * jax.lax.rsqrt(var + self.epsilon)) + bias)


class GRU(nn.Module):
    """A gated recurrent unit over (batch, steps, width), from a zero state to its last one."""

    hidden: int

    @nn.compact
    def __call__(self, x: Array) -> Array:
        gates = 3 * self.hidden
        kernel = self.param("recurrent_kernel", fan_in_uniform, (self.hidden, gates))
        bias = self.param("recurrent_bias", nn.initializers.zeros, (gates,))
        inputs = dense(gates)(x.swapaxes(0, 1))  # One matmul for all steps.
        state = jnp.zeros((len(x), self.hidden), x.dtype)
        for step, projected in enumerate(jnp.unstack(inputs)):
            recurrent = state @ kernel + bias if step else bias
            x_reset, x_keep, x_new = jnp.split(projected, 3, -1)
            h_reset, h_keep, h_new = jnp.split(recurrent, 3, -1)
            new = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * h_new)
            state = new + nn.sigmoid(x_keep + h_keep) * (state - new)
        return state
