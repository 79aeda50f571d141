from functools import partial

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxda.models import EXTRACTORS
from jaxda.models.gru import GRU
from jaxda.models.layers import ConvBlock, conv
from jaxda.models.patches import by_patches
from jaxda.models.pooling import max_pool, mean_pool
from tests.support import tiny


def plain_block(variables, x, pool, train):
    """The textbook order, from Flax's own layers."""
    params, filters = variables["params"], len(variables["params"]["scale"])
    conv = nn.Conv(filters, params["kernel"].shape[:1], use_bias=False)
    y = conv.apply({"params": {"kernel": params["kernel"]}}, x)
    norm = nn.BatchNorm(use_running_average=not train, momentum=0.9)
    own = {
        "params": {k: params[k] for k in ("scale", "bias")},
        "batch_stats": variables["batch_stats"],
    }
    y, stats = norm.apply(own, y, mutable="batch_stats")
    return nn.max_pool(nn.relu(y), (pool,), (pool,)), stats


@pytest.mark.parametrize("train", [True, False])
@pytest.mark.parametrize(
    ("channels", "length", "kernel", "pool"),
    [
        (1, 32, 7, 8),
        (1, 12, 4, 1),
        (1, 16, 5, 1),
        (1, 32, 13, 2),
        (1, 30, 3, 4),
        (3, 32, 5, 4),
        (3, 21, 2, 2),
        (2, 8, 1, 2),
    ],
)
def test_conv_block_matches_flax_layers(channels, length, kernel, pool, train):
    rng, block = np.random.default_rng(0), ConvBlock(6, kernel, pool)
    with jax.enable_x64():
        x = rng.normal(2, size=(3, length, channels))
        variables = {
            "params": {
                "kernel": rng.normal(size=(kernel, channels, 6)),
                "scale": np.array([1.0, -0.5, 2.0, -2.0, 0.3, 1.0]),
                "bias": rng.normal(size=6),
            },
            "batch_stats": {"mean": rng.normal(size=6), "var": rng.uniform(1, 2, 6)},
        }

        def with_gradients(apply):
            def loss(params, x):
                y, stats = apply(variables | {"params": params}, x)
                return jnp.sin(y).sum(), (y, stats)

            return jax.jit(jax.grad(loss, (0, 1), has_aux=True))(variables["params"], x)

        ours = with_gradients(lambda v, x: block.apply(v, x, train, mutable="batch_stats"))
        theirs = with_gradients(lambda v, x: plain_block(v, x, pool, train))
    chex.assert_trees_all_close(ours, theirs, atol=1e-6, rtol=1e-6)


def test_a_nan_in_the_input_is_not_pooled_away():
    block, x = ConvBlock(2, 3, 4), jnp.ones((2, 16, 1))
    y = block.apply(block.init(jax.random.key(0), x, False), x.at[0, 6].set(jnp.nan), False)
    assert np.isnan(y[0, 1]).all() and np.isfinite(y[1]).all()


@pytest.mark.parametrize("size", [2, 3, 4])
def test_pools_and_their_gradients_match_plain_reductions_even_at_ties(size):
    x = np.random.default_rng(0).integers(3, size=(2, 13, 5)).astype("f")

    def plain(reduce):
        return lambda x, size: reduce(x[:, :12].reshape(2, -1, size, 5), 2)

    for pair in [(max_pool, plain(jnp.max)), (mean_pool, plain(jnp.mean))]:
        found = [jax.value_and_grad(lambda x, f=f: jnp.sin(f(x, size)).sum())(x) for f in pair]
        chex.assert_trees_all_close(*found, atol=1e-5)


@pytest.mark.parametrize("steps", [1, 3])
def test_gru_gradients_match_finite_differences(steps):
    with jax.enable_x64():
        x = jnp.asarray(np.random.default_rng(0).normal(size=(2, steps, 3)))
        params = jax.tree.map(lambda w: w.astype(float), GRU(4).init(jax.random.key(0), x))
        apply = jax.jit(lambda x, params: GRU(4).apply(params, x))
        chex.assert_numerical_grads(apply, (x, params), 1, atol=1e-6, modes=["rev"])


def test_gru_matches_flax_cell():
    rng, x = np.random.default_rng(0), np.random.default_rng(1).normal(size=(2, 4, 3))
    wi, bi, wh, bh = (rng.normal(size=s) for s in [(3, 3, 5), (3, 5), (5, 3, 5), (3, 5)])
    ours = {
        "Dense_0": {"kernel": wi.reshape(3, 15), "bias": bi.ravel()},
        "recurrent_kernel": wh.reshape(5, 15),
        "recurrent_bias": bh.ravel(),
    }
    theirs = {
        "ir": {"kernel": wi[:, 0], "bias": bi[0] + bh[0]},
        "iz": {"kernel": wi[:, 1], "bias": bi[1] + bh[1]},
        "in": {"kernel": wi[:, 2], "bias": bi[2]},
        "hr": {"kernel": wh[:, 0]},
        "hz": {"kernel": wh[:, 1]},
        "hn": {"kernel": wh[:, 2], "bias": bh[2]},
    }
    state = np.zeros((2, 5))
    for step in range(4):
        state, _ = nn.GRUCell(5).apply({"params": theirs}, state, x[:, step])
    np.testing.assert_allclose(GRU(5).apply({"params": ours}, jnp.asarray(x)), state, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "kernel", "filters", "stride"),
    [
        ((32, 1), 7, 3, 1),
        ((30, 9), 4, 2, 1),
        ((30, 9), 3, 12, 1),
        ((5, 9), 5, 12, 1),
        ((3, 9), 7, 4, 1),
        ((12, 9), 1, 4, 1),
        ((50, 1), 16, 2, 4),
        ((13, 3), 1, 2, 2),
        ((8, 7, 2), 4, 3, 2),
        ((5, 5, 1), 3, 2, 1),
        ((32, 1), 6, 3, 2),
        ((6, 128), 3, 2, 1),
        ((7, 128), 3, 2, 1),
        ((8, 4, 16), 4, 3, 2),
        ((7, 3, 16), 4, 3, 2),
        ((4, 6, 64), 3, 2, 1),
    ],
)
def test_every_form_of_convolution_matches_lax(shape, kernel, filters, stride):
    rng, space = np.random.default_rng(0), len(shape) - 1
    x, weights = (
        rng.normal(size=(2, *shape)),
        rng.normal(size=(*[kernel] * space, shape[-1], filters)),
    )

    def plain(x, weights):
        layer = nn.Conv(filters, (kernel,) * space, stride, use_bias=False)
        return layer.apply({"params": {"kernel": weights}}, x)

    with jax.enable_x64():
        on_cpu, on_gpu, theirs = (
            jax.jit(jax.value_and_grad(lambda *a, f=f: jnp.sin(f(*a)).sum(), (0, 1)))(x, weights)
            for f in (partial(conv, stride=stride), partial(by_patches, stride=stride), plain)
        )
    chex.assert_trees_all_close(theirs, on_cpu, atol=1e-9)
    chex.assert_trees_all_close(theirs, on_gpu, atol=1e-9)


@pytest.mark.parametrize("name", EXTRACTORS)
def test_every_extractor_takes_signals_images_and_feature_rows(name):
    extractor = EXTRACTORS[name](tiny().model)
    for shape in [(2, 1024), (1, 32, 32), (1, 150)]:
        x = jnp.zeros((3, *shape))
        layers, _ = jax.eval_shape(
            lambda x: extractor.init_with_output(jax.random.key(0), x, False), x
        )
        assert jax.tree.leaves(layers)[-1].ndim == 2 and len(jax.tree.leaves(layers)[-1]) == 3


def test_resnet_18_has_the_published_layers():
    extractor, x = EXTRACTORS["resnet18"](tiny().model), jnp.zeros((1, 1, 1024))
    params = jax.eval_shape(lambda: extractor.init(jax.random.key(0), x, False))["params"]
    kernels = [block["kernel"].shape[0] for block in params.values()]
    assert (kernels.count(7), kernels.count(3), kernels.count(1)) == (1, 16, 3)
