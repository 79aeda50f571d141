"""Winograd's short convolutions: two outputs of a kernel of k from k + 1 products, and not 2k.

They apply along each axis of space in turn. With many channels the sums cost little beside the
matrix products that they save.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
from jax import Array

Rule = Callable[..., Sequence[Array]]

# By the kernel's length: the sums of inputs, of taps, and of their products.
RULES: dict[int, tuple[Rule, Rule, Rule]] = {
    2: (
        lambda a, b, c: (a - b, b, c - b),
        lambda u, v: (u, u + v, v),
        lambda p, q, r: (p + q, q + r),
    ),
    3: (
        lambda a, b, c, d: (a - c, b + c, c - b, b - d),
        lambda u, v, w: (u, (u + v + w) / 2, (u - v + w) / 2, w),
        lambda p, q, r, s: (p + q + r, q - r - s),
    ),
}


def correlate(x: Array, weights: Array, axis: int = 1) -> Array:
    """Without padding. Each axis of space must give an even number of outputs."""
    if weights.ndim == 2:
        return (x.reshape(-1, len(weights)) @ weights).reshape(*x.shape[:-1], -1)
    of_inputs, of_taps, of_products = RULES[len(weights)]
    tiles = (x.shape[axis] - len(weights) + 1) // 2
    # Not slices with a stride, whose gradient is slower.
    x = jnp.pad(x, [(0, length % 2 * (i == axis)) for i, length in enumerate(x.shape)])
    halves = jnp.unstack(x.reshape(*x.shape[:axis], -1, 2, *x.shape[axis + 1 :]), axis=axis + 1)
    inputs = [
        jax.lax.slice_in_dim(halves[i % 2], i // 2, i // 2 + tiles, axis=axis)
        for i in range(len(weights) + 1)
    ]
    pairs = zip(of_inputs(*inputs), of_taps(*jnp.unstack(weights)), strict=True)
    y = jnp.stack(of_products(*(correlate(*pair, axis + 1) for pair in pairs)), axis + 1)
    return y.reshape(*y.shape[:axis], -1, *y.shape[axis + 2 :])
