"""From the same weights and batch, do jaxda and its twin give the same losses and gradients?"""

from collections import defaultdict
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch

from benchmarks.twin_mcd_oc import Twin
from jaxda.config import Config, override
from jaxda.methods import REMAINING_LIFE, Batch, Setup
from jaxda.recipe import make_recipe, traced_settings


def errors(config: Config, bins: int) -> dict[str, float]:
    """The largest relative error among the losses, and among the gradients of all three updates.

    In float64, where rounding cannot pick another maximum in a pool, and without dropout, which
    the two libraries draw differently.
    """
    config = override(config, {"model.dropout": 0})
    rng = np.random.default_rng(0)
    shape = config.train.batch_size, config.data.history, bins
    batch = Batch(rng.random(shape), rng.random(shape[0]), 1.2 * rng.random(shape))
    params, losses, gradients = _jaxda_step(config, batch)
    twin_losses, twin_gradients = _twin_step(config, params, batch)

    def worst(ours: Any, theirs: Any) -> float:
        gaps = jax.tree.map(lambda a, b: np.linalg.norm(a - b) / np.linalg.norm(b), ours, theirs)
        return float(np.max(jax.tree.leaves(gaps)))

    return {"loss": worst(losses, twin_losses), "gradient": worst(gradients, twin_gradients)}


def _jaxda_step(config: Config, batch: Batch) -> tuple[Any, Any, Any]:
    # An optimiser stage whose state is the last two gradients: each part is updated twice.
    remember = optax.GradientTransformation(
        lambda params: (params, params), lambda new, old, _=None: (new, (old[1], new))
    )
    recipe, settings = make_recipe(config), traced_settings(config)
    optimizer = optax.chain(remember, optax.adam(settings["learning_rate"]))
    method = recipe.method(
        Setup(recipe.extractor, recipe.head, REMAINING_LIFE, optimizer, settings)
    )
    with jax.enable_x64():
        key = jax.random.key(0)
        state = jax.tree.map(
            lambda x: x.astype(float) if jnp.issubdtype(x.dtype, jnp.floating) else x,
            jax.jit(method.init)(key, batch),
        )
        after, losses = jax.device_get(jax.jit(method.step)(state, batch, key, 0.0))
    convert = {"extractor": _extractor_for_torch, "heads": _heads_for_torch}
    params = {part: convert[part](jax.device_get(state.params[part])) for part in convert}
    gradients = {part: list(map(convert[part], after.optimizer[part][0])) for part in convert}
    return params, losses, gradients


def _twin_step(config: Config, params: Any, batch: Batch) -> tuple[Any, Any]:
    twin, gradients = Twin(config, batch.source.shape[-1]), defaultdict(list)
    for part, optimizer in twin.optimizers.items():
        named = dict(getattr(twin, part).double().named_parameters())
        for name, parameter in named.items():
            parameter.data.copy_(torch.tensor(params[part][name].copy()))
        optimizer.register_step_pre_hook(
            lambda *_, part=part, named=named: gradients[part].append(
                {name: parameter.grad.numpy().copy() for name, parameter in named.items()}
            )
        )
    losses = twin.step(*map(torch.tensor, batch))
    return {name: loss.item() for name, loss in losses.items()}, dict(gradients)


def _extractor_for_torch(params: Any) -> dict[str, np.ndarray]:
    gru = params["GRU_0"]
    named = {
        "gru.weight_ih_l0": gru["Dense_0"]["kernel"].T,
        "gru.bias_ih_l0": gru["Dense_0"]["bias"],
        "gru.weight_hh_l0": gru["recurrent_kernel"].T,
        "gru.bias_hh_l0": gru["recurrent_bias"],
    }
    for i in range(len(params) - 1):
        block = params[f"ConvBlock_{i}"]
        named[f"convs.{i}.weight"] = block["kernel"].T
        named[f"norms.{i}.weight"], named[f"norms.{i}.bias"] = block["scale"], block["bias"]
    return named


def _heads_for_torch(heads: Any) -> dict[str, np.ndarray]:
    return {
        f"{i}.layers.{j}.{theirs}": head[f"Dense_{j}"][ours].T
        for i, head in enumerate(heads)
        for j in range(len(head))
        for ours, theirs in {"kernel": "weight", "bias": "bias"}.items()
    }
