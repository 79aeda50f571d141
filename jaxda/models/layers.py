"""The layers that networks share."""

import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxda.models.convolution import correlate, same_padding
from jaxda.models.cpu import convolution as cpu_convolution
from jaxda.models.cpu import first_layer
from jaxda.models.patches import by_patches
from jaxda.models.pooling import max_pool

# Uniform within ±1/sqrt(fan in), as in PyTorch, where this field's learning rates were set.
fan_in_uniform = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def conv(x: Array, weights: Array, stride: int = 1) -> Array:
    """Convolves with "SAME" padding, in the form that suits JAX's default backend.

    Args:
        x: Signals or images, with their channels last.
        weights: The kernel, of shape (*spatial, channels, filters).
        stride: The stride along every spatial axis.

    Returns:
        An array of shape (batch, *ceil(spatial / stride), filters).
    """
    if _on_cpu():
        return cpu_convolution.conv(x, weights, stride)
    if jax.default_backend() == "gpu":
        # Under `vmap` over seeds a convolution is a grouped one, for which cuDNN is slow.
        return by_patches(x, weights, stride)
    return correlate(x, weights, same_padding(x, weights, stride), stride)


def dense(width: int) -> nn.Dense:
    """A fully connected layer with PyTorch's default scale for its initial weights.

    Args:
        width: The number of outputs.

    Returns:
        A module that computes in its input's precision.
    """
    return nn.Dense(width, kernel_init=fan_in_uniform, promote_dtype=_like_input)


def _like_input(*arrays: Any, **_: Any) -> list[Any]:
    """Weights are kept in full precision, and each layer computes in that of its input."""
    return [array.astype(arrays[0].dtype) for array in arrays]


class ConvBlock(nn.Module):
    """Convolution, batch normalisation, ReLU and max pooling, of signals or of images.

    Pooling runs before normalisation and ReLU. The result is the same, and those two see a fraction
    of the data. In training, the running statistics are updated only if the caller makes
    `batch_stats` mutable.

    Attributes:
        filters: The number of output channels.
        kernel: The kernel's size along each spatial axis.
        pool: The size and the stride of the pooling window. 1 is no pooling.
        stride: The convolution's stride.
        relu: Whether to apply the ReLU.
        momentum: The share of the running statistics that each update keeps.
        epsilon: Added to the variance before normalising.

    References:
        Ioffe and Szegedy, Batch Normalization, 2015.
    """

    filters: int
    kernel: int
    pool: int = 1
    stride: int = 1
    relu: bool = True
    momentum: float = 0.9
    epsilon: float = 1e-5

    def weights(self, space: int, channels: int) -> Array:
        """Declares the kernel's parameters. A subclass may build the kernel from several.

        Args:
            space: The number of spatial axes.
            channels: The number of input channels.

        Returns:
            The kernel, of shape (*spatial, channels, filters).
        """
        shape = *(self.kernel,) * space, channels, self.filters
        return self.param("kernel", fan_in_uniform, shape)

    @nn.compact
    def __call__(self, x: Array, train: bool) -> Array:
        """Applies the block.

        Args:
            x: Signals or images, with their channels last.
            train: Whether to normalise with the batch's statistics, or else the running ones.

        Returns:
            Signals or images with `filters` channels, in the precision of `x`.
        """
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

        if _on_cpu() and first_layer.suits(weights):
            # The batch statistics come from the input, so normalisation folds into the weights.
            gain, offset = normaliser(*first_layer.moments(x, weights, self.stride))
            y = first_layer.conv_pool(x, (weights * gain).astype(x.dtype), self.pool, self.stride)
            y += offset
        else:
            # A negative scale turns the minimum into the maximum, so negate those filters first.
            sign = jnp.where(scale < 0, -1.0, 1.0)
            y = conv(x, (weights * sign).astype(x.dtype), self.stride)
            mean, var = _moments(y.reshape(-1, self.filters).astype(scale.dtype))
            gain, offset = normaliser(mean * sign, var)
            y = max_pool(y, self.pool) * (sign * gain) + offset
        return (nn.relu(y) if self.relu else y).astype(x.dtype)


def _moments(rows: Array) -> tuple[Array, Array]:
    """Each column's mean and variance, as E[x²] - E[x]²: `var` has a slow gradient on a CPU."""
    mean = rows.mean(0)
    return mean, jnp.maximum((rows * rows).mean(0) - mean * mean, 0)


class DoubleBlock(ConvBlock):
    """DCADC's double convolution: one of size `kernel`, then a strided one of size 2.

    There is no activation between them, so they are composed into one kernel, which takes a third
    of the work. The attributes are those of `ConvBlock`, with a default stride of 2.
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
    """MSCJACN's multi-scale layer: parallel kernels of a quarter, a half and all of `kernel`.

    Each has a third of the filters. They are zero-padded to one length and run as one convolution
    of signals. The attributes are those of `ConvBlock`.
    """

    def weights(self, space: int, channels: int) -> Array:
        branches = []
        for size in (self.kernel // 4, self.kernel // 2, self.kernel):
            shape = size, channels, self.filters // 3
            edge = (self.kernel - size) // 2
            branch = self.param(f"kernel_{size}", fan_in_uniform, shape)
            branches.append(jnp.pad(branch, ((edge, edge), (0, 0), (0, 0))))
        return jnp.concatenate(branches, -1)


class CBAM(nn.Module):
    """The convolutional block attention module: channel attention, then spatial attention.

    Attributes:
        reduction: The ratio of the channels to the hidden width of the channel attention.
        kernel: The kernel size of the spatial attention.

    References:
        Woo et al., CBAM: Convolutional Block Attention Module, 2018.
    """

    reduction: int = 4
    kernel: int = 7

    @nn.compact
    def __call__(self, x: Array) -> Array:
        """Applies both kinds of attention.

        Args:
            x: Signals, of shape (batch, length, channels).

        Returns:
            `x`, scaled by a weight for each channel and then by one for each position.
        """
        channels = x.shape[-1]
        narrow = nn.relu(dense(-(-channels // self.reduction))(jnp.stack([x.mean(1), x.max(1)])))
        x *= nn.sigmoid(dense(channels)(narrow).sum(0))[:, None]
        weights = self.param("kernel", fan_in_uniform, (self.kernel, 2, 1))
        return x * nn.sigmoid(conv(jnp.stack([x.mean(2), x.max(2)], -1), weights.astype(x.dtype)))
