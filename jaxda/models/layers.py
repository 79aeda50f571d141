"""The layers that networks share."""

import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models import first_layer
from jaxda.models.convolution import conv, on_cpu
from jaxda.models.pooling import max_pool

# Uniform within ±1/sqrt(fan in), as in PyTorch, where this field's learning rates were set.
fan_in_uniform = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")


def dense(width: int) -> nn.Dense:
    return nn.Dense(width, kernel_init=fan_in_uniform, promote_dtype=_like_input)


def _like_input(*arrays: Any, **_: Any) -> list[Any]:
    """Weights are kept in full precision, and each layer computes in that of its input."""
    return [array.astype(arrays[0].dtype) for array in arrays]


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

        def normaliser(mean: Array, var: Array) -> tuple[Array, Array]:
            if not train:
                mean, var = running_mean.value, running_var.value
            elif self.is_mutable_collection("batch_stats") and not self.is_initializing():
                running_mean.value += (1 - self.momentum) * (mean - running_mean.value)
                running_var.value += (1 - self.momentum) * (var - running_var.value)
            gain = scale * jax.lax.rsqrt(var + self.epsilon)
            return gain, bias - mean * gain

        if on_cpu() and x.shape[-1] == 1 and weights[..., 0].size < 2 * self.filters:
            # The moments come from the input, so the gain can join the weights.
            gain, offset = normaliser(*first_layer.moments(x, weights, self.stride))
            y = first_layer.conv_pool(x, (weights * gain).astype(x.dtype), self.pool, self.stride)
            y += offset
        else:
            # A negative scale turns the least value into the greatest: pool those filters negated.
            sign = jnp.where(scale < 0, -1.0, 1.0)
            y = conv(x, (weights * sign).astype(x.dtype), self.stride)
            mean, var = _moments(y.reshape(-1, self.filters).astype(scale.dtype))
            gain, offset = normaliser(mean * sign, var)
            y = max_pool(y, self.pool) * (sign * gain) + offset
        return (nn.relu(y) if self.relu else y).astype(x.dtype)


def _moments(rows: Array) -> tuple[Array, Array]:
    """Both from the same pass: the gradient of `var` is several times as slow on CPU."""
    mean = rows.mean(0)
    return mean, jnp.maximum((rows * rows).mean(0) - mean * mean, 0)


class DoubleBlock(ConvBlock):
    """DCADC's pair: a convolution of `kernel`, then one of 2 that has the stride.

    No activation stands between them, so they run as one convolution, for a third of the work.
    """

    stride: int = 2

    def weights(self, space: int, channels: int) -> Array:
        first = super().weights(space, channels)
        second = self.param("second", fan_in_uniform, (*(2,) * space, self.filters, self.filters))
        beside = jnp.moveaxis(second, -2, 0).reshape(self.filters, -1)  # One matmul for all taps.
        products = (first.reshape(-1, self.filters) @ beside).reshape(
            *first.shape[:-1], -1, self.filters
        )
        terms = [
            jnp.pad(product, [*((i, 1 - i) for i in offset), (0, 0), (0, 0)])
            for offset, product in zip(
                itertools.product((0, 1), repeat=space), jnp.unstack(products, axis=-2), strict=True
            )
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
        return x * nn.sigmoid(conv(jnp.stack([x.mean(2), x.max(2)], -1), weights.astype(x.dtype)))
