"""Max pooling whose gradient goes to the first winner, which spares a pass to count ties."""

import jax
import jax.numpy as jnp
from jax import Array


def max_pool(x: Array, pool: int) -> Array:
    """Over the length of (batch, length, channels), at stride `pool`. A short tail is dropped."""
    batch, length, channels = x.shape
    return _maximum(x[:, : length - length % pool].reshape(batch, -1, pool, channels))


def first_maximum(candidates: list[Array]) -> tuple[Array, Array]:
    """The elementwise maximum and which candidate gave it, in a form that XLA fuses."""
    best, winner = candidates[0], jnp.zeros(candidates[0].shape, jnp.int32)
    for i, candidate in enumerate(candidates[1:], 1):
        winner = jnp.where(candidate > best, i, winner)
        best = jnp.maximum(best, candidate)
    return best, winner


@jax.custom_jvp
def _maximum(groups: Array) -> Array:
    return groups.max(-2)


@_maximum.defjvp
def _maximum_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (groups,), (tangent,) = primals, tangents
    best, winner = first_maximum(list(jnp.unstack(groups, axis=-2)))
    won = winner[..., None, :] == jnp.arange(groups.shape[-2])[:, None]
    return best, jnp.where(won, tangent, 0).sum(-2)
