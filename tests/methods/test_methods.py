import dataclasses
import functools
import json

import chex
import jax
import numpy as np
import pytest

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.datasets import simulated
from jaxda.datasets.catalogue import DATASETS
from jaxda.methods import Batch, network
from jaxda.runs import experiment
from jaxda.runs.blueprint import make_blueprint, traced_settings
from jaxda.runs.reading import prepare
from tests.support import final_state, identical, tiny

rng = np.random.default_rng(0)
BATCH = Batch(rng.random((8, 2, 128), "f"), rng.random(8, "f"), 2 * rng.random((8, 2, 128), "f"))


def with_other_target_labels():
    """The same signals in the same order, on another clock, in lives that never failed."""
    dataset = simulated.dataset()
    table = dataset.table.copy()
    target = table["domain"] == "2"
    table.loc[target, "time"] **= 2
    table.loc[target & (table["split"] == "train"), "failed"] = False
    return dataclasses.replace(dataset, table=table)


def with_other_target_signals():
    dataset = simulated.dataset()

    def read(rows):
        gains = np.where(rows["domain"] == "2", np.float32(3), np.float32(1))
        return [gain * signal for gain, signal in zip(gains, dataset.read(rows), strict=True)]

    return dataclasses.replace(dataset, read=read)


def test_the_targets_lives_change_nothing_that_training_sees():
    first, second = prepare(tiny()), prepare(tiny(), with_other_target_labels())
    assert (
        identical(first.training, second.training) and first.card.front_end == second.card.front_end
    )
    assert not first.test_rows["label"].equals(second.test_rows["label"])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["source_only", "dann", "ddc_oc", "mcd_oc", "rsd", "dare_gram"])
def test_target_labels_never_reach_training(method, tmp_path, monkeypatch):
    def train(dataset):
        monkeypatch.setitem(DATASETS["simulated"], "rul", dataset)
        results, folder = experiment.run(tiny(method=method), tmp_path / dataset.__name__)
        return final_state(folder), results["summary"]

    state, score = train(simulated.dataset)
    relabelled, other_score = train(with_other_target_labels)
    assert identical(state, relabelled)
    assert score != other_score
    assert identical(state, train(with_other_target_signals)[0]) == (method == "source_only")


@functools.cache
def stepper(method, shared):
    recipe = make_blueprint(tiny(method=method, model__shared_statistics=shared))

    @jax.jit(compiler_options={"xla_backend_optimization_level": 0})
    def step(settings, batch):
        built, key = recipe(settings), jax.random.key(0)
        state = built.init(key, batch)
        return state, built.step(state, batch, key, 0.5)[0]

    return step


def one_step(method, batch=BATCH, shared=False, **settings):
    return stepper(method, shared)(traced_settings(tiny()) | settings, batch)


def test_each_players_weight_changes_its_own_part():
    for weight, part in {"head_discrepancy": "heads", "feature_discrepancy": "extractor"}.items():
        (_, without), (_, with_it) = (one_step("mcd_oc", **{weight: w}) for w in (0.0, 1e3))
        assert not identical(without.params[part], with_it.params[part])


def test_a_seed_starts_every_method_from_the_same_extractor():
    first, second = (one_step(method)[0].params["extractor"] for method in ("ddc", "mcd_oc"))
    assert identical(first, second)


@pytest.mark.parametrize(
    ("method", "shared", "sees_target"),
    [
        ("ddc", False, True),
        ("mcd_oc", False, False),
        pytest.param("mcd_oc", True, True, marks=pytest.mark.slow),
    ],
)
def test_whose_running_statistics_are_kept(method, shared, sees_target):
    _, before = one_step(method, BATCH, shared)
    _, after = one_step(method, BATCH._replace(target=3 * BATCH.target), shared)
    assert identical(before.batch_stats, after.batch_stats) != sees_target


@pytest.mark.parametrize("shared", [False, True])
def test_two_heads_keep_the_targets_statistics_alone_when_they_are_apart(shared):
    config = tiny(method="mcd_oc", model__statistics="apart", model__shared_statistics=shared)
    settings = traced_settings(config) | {"learning_rate": 0.0}  # So the weights stay the same.
    blueprint, key = make_blueprint(config), jax.random.key(0)

    @jax.jit(compiler_options={"xla_backend_optimization_level": 0})
    def both(batch):
        method = blueprint(settings)
        state = method.init(key, batch)
        given = state.params["extractor"], state.batch_stats, batch.target, key
        expected = network.extract(blueprint.setup(settings), *given)[1]
        return method.step(state, batch, key, 0.5)[0].batch_stats, expected

    chex.assert_trees_all_close(*both(BATCH._replace(target=3 * BATCH.target)), rtol=1e-5)


@pytest.mark.slow
def test_the_demo_beats_source_only_with_every_seed_and_ridge_on_average(tmp_path):
    config = override(load_config("mcd_oc_phm:demo"), {"num_seeds": 5, "runtime.figures": False})
    results, folder = experiment.run(config, tmp_path)
    plain = json.loads((folder / "source_only/results.json").read_text())
    assert results["summary"]["mae"]["mean"] < results["references"]["ridge"]["mae"]
    for run, other in zip(results["runs"], plain["runs"], strict=True):
        assert run["metrics"]["mae"] < other["metrics"]["mae"]


@pytest.mark.slow
def test_training_learns_simulated_wear(tmp_path):
    config = tiny(method="ddc", train__steps_per_epoch=300, train__learning_rate=3e-3)
    results, _ = experiment.run(config, tmp_path)
    assert results["summary"]["mae"]["mean"] < 0.6 * results["references"]["constant"]["mae"]
