"""The layers that networks share."""

import itertools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models.convolution import conv, conv_pool

# Uniform within ±1/sqrt(fan in), as in PyTorch, where this field's learning rates were set.
fan_in_uniform = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")


def dense(width: int) -> nn.Dense:
    return nn.Dense(width, kernel_init=fan_in_uniform)


class ConvBlock(nn.Module):
    """Convolution, batch normalisation, ReLU and max pooling, of signals or of images.

    Pooling comes first, which is exact and leaves the rest a fraction of the data. In training the
    running statistics follow the batch only where the caller makes `batch_stats` mutable.
    """

    filters: int
    kernel: int
    pool: int = 1
    stride: int = 1
    relu: bool = True
    momentum: float = 0.9
    epsilon: float = 1e-5

    def weights(self, space: int, channels: int) -> Array:
        shape = *(self.kernel,) * space, channels, self.filters
        return self.param("kernel", fan_in_uniform, shape)

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        weights = self.weights(x.ndim - 2, x.shape[-1])
        scale = self.param("scale", nn.initializers.ones, (self.filters,))
        bias = self.param("bias", nn.initializers.zeros, (self.filters,))
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, self.filters)
        running_var = self.variable("batch_stats", "var", jnp.ones, self.filters)

        # A negative scale turns the least value into the greatest: pool those filters negated.
        sign = jnp.where(scale < 0, -1.0, 1.0)
        pooled, mean, var = conv_pool(x, weights * sign, self.pool, self.stride)
        mean *= sign

        if not train:
            mean, var = running_mean.value, running_var.value
        elif self.is_mutable_collection("batch_stats") and not self.is_initializing():
            running_mean.value += (1 - self.momentum) * (mean - running_mean.value)
            running_var.value += (1 - self.momentum) * (var - running_var.value)
        gain = scale * jax.lax.rsqrt(var + self.epsilon)
        y = pooled * (sign * gain) + (bias - mean * gain)
        return nn.relu(y) if self.relu else y


class DoubleBlock(ConvBlock):
    """DCADC's pair: a convolution of `kernel`, then one of 2 that has the stride.

    No activation stands between them, so they run as one convolution, for a third of the work.
    """

    stride: int = 2

    def weights(self, space: int, channels: int) -> Array:
        first = super().weights(space, channels)
        second = self.param("second", fan_in_uniform, (*(2,) * space, self.filters, self.filters))
        terms = [
            jnp.pad(first @ second[offset], [*((i, 1 - i) for i in offset), (0, 0), (0, 0)])
            for offset in itertools.product((0, 1), repeat=space)
        ]
        return sum(terms[1:], terms[0])


class FusionBlock(ConvBlock):
    """Kernels of 1/4, 1/2 and all of `kernel` side by side, each with a third of the filters."""

    def weights(self, space: int, channels: int) -> Array:
        branches = []
        for size in (self.kernel // 4, self.kernel // 2, self.kernel):
            shape = size, channels, self.filters // 3
            edge = (self.kernel - size) // 2
            branch = self.param(f"kernel_{size}", fan_in_uniform, shape)
            branches.append(jnp.pad(branch, ((edge, edge), (0, 0), (0, 0))))
        return jnp.concatenate(branches, -1)


class CBAM(nn.Module):
    """Attention to the channels of a signal, then to its places (Woo et al., 2018)."""

    reduction: int = 4
    kernel: int = 7

    @nn.compact
    def __call__(self, x: Array) -> Array:
        channels = x.shape[-1]
        narrow = nn.relu(dense(-(-channels // self.reduction))(jnp.stack([x.mean(1), x.max(1)])))
        x *= nn.sigmoid(dense(channels)(narrow).sum(0))[:, None]
        weights = self.param("kernel", fan_in_uniform, (self.kernel, 2, 1))
        return x * nn.sigmoid(conv(jnp.stack([x.mean(2), x.max(2)], -1), weights))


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
