import jax
import numpy as np
import pytest

from jaxda.config import override
from jaxda.config_files import load_config
from jaxda.methods import Batch, adversaries, class_weights
from jaxda.methods.terms import Side, View
from jaxda.runs.blueprint import make_blueprint, traced_settings
from tests.support import tiny_diagnosis


def test_a_class_that_lies_nearest_to_another_keeps_its_weight_when_matched_one_to_one():
    labels, rng = np.arange(400) % 4, np.random.default_rng(0)
    centres = 8 * np.eye(4)
    source = centres[labels] + rng.normal(size=(400, 4))
    moved = np.array([centres[0], 0.55 * centres[0] + 0.45 * centres[2]])
    target = moved[labels % 2] + 0.5 * rng.normal(size=(400, 4))
    match = jax.jit(class_weights.match, static_argnums=(0, 1))
    assert match("mass", 2, labels, source, target).tolist() == [1, 0, 0, 0]
    assert match("matched", 2, labels, source, target).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({}, 2),
        ({"data.target_classes": "healthy, chipped,bent,bent"}, 3),
        ({"data.target_classes": ""}, 0),
        ({"model.known_count": False}, 0),
        ({"model.target_count": 4}, 4),
    ],
)
def test_the_number_of_target_classes_follows_the_task_unless_it_is_set(changes, count):
    config = override(load_config("mwsan_gearbox"), changes)
    assert make_blueprint(config, 6).options.target_count == count


def tiny_mwsan():
    config = tiny_diagnosis(method="mwsan", model__extractor="none", model__weighting="matched")
    blueprint = make_blueprint(override(config, {"model.target_count": 1}), 3)
    return blueprint.setup(traced_settings(config)), blueprint(traced_settings(config))


def test_the_first_fit_counts_whole_and_a_later_one_half():
    (_, method), labels = tiny_mwsan(), np.arange(60) % 3
    source = 8 * np.eye(3, dtype="f")[labels] + np.random.default_rng(0).random((60, 3), "f")
    first, later = (Batch(source, labels, source[labels == present]) for present in (2, 0))
    refresh, floor = jax.jit(method.refresh), class_weights.FLOOR
    state = refresh(method.init(jax.random.key(0), first), first)
    np.testing.assert_allclose(state.memory, [floor, floor, 1])
    np.testing.assert_allclose(refresh(state, later).memory, [1, floor, 1 / (1 + floor)], 1e-5)


def test_the_adversary_does_not_move_a_class_at_the_floor():
    floor, labels = class_weights.FLOOR, np.arange(6) % 3
    term = adversaries.class_weighted(tiny_mwsan()[0], 1.0, True, floor)
    source, target = np.random.default_rng(0).standard_normal((2, 6, 3), "f")

    def view(x):
        sides = Side([x], x), Side([target], target)
        return View(*sides, labels, 1.0, jax.random.key(0), jax.numpy.array([1, floor, 0.5]))

    params = term.init(jax.random.key(1), view(source))
    moved = np.abs(jax.grad(lambda x: term.loss(params, view(x))[0])(source)).sum(1) > 0
    assert moved.tolist() == (labels != 1).tolist()
