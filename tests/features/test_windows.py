"""Splits, resampling and front ends."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from jaxda.data import splits, tasks
from jaxda.data.resampling import resampled, tiles
from jaxda.data.tasks import Task
from jaxda.datasets import planetary, simulated_faults, simulator
from jaxda.errors import UserError
from jaxda.features import augment, frontends
from jaxda.features.frontends import FrontEnd
from jaxda.features.trends import trends
from jaxda.runs.reading import prepare
from tests.support import tiny_diagnosis

rng = np.random.default_rng(0)


def cut(lengths, window, step, random=False):
    rows = pd.DataFrame({"path": range(len(lengths))})
    how = splits.Cutting(window, step, step, 0.2, random)
    return splits.cut(Task(rows, rows, rows, rows[:0]), dict(enumerate(lengths)), how)


def samples(windows, length):
    return {(w.recording, w.start + i) for w in windows.itertuples() for i in range(length)}


@given(st.lists(st.integers(8, 90), min_size=1, max_size=6), st.integers(1, 10))
def test_no_sample_is_on_both_sides_and_every_recording_is_used(lengths, step):
    found = cut(lengths, 8, step)
    for kept, held in [(found.source, found.validation), (found.target, found.test)]:
        assert not samples(kept, 8) & samples(held, 8)
        assert {*kept["recording"], *held["recording"]} == set(range(len(lengths)))
        assert all(at < lengths[row] for row, at in samples(pd.concat([kept, held]), 8))


def test_the_papers_random_split_does_share_samples():
    found = cut([64_896], 1024, 128, random=True)
    assert (len(found.target), len(found.test)) == (400, 100)
    assert samples(found.target, 1024) & samples(found.test, 1024)


def test_recordings_of_one_window_go_whole_to_one_side():
    found = cut([8] * 50, 8, 8)
    assert (len(found.target), len(found.test), splits.count_apart(found.test, 8)) == (40, 10, 10)


def test_a_class_too_short_to_test_is_refused_by_name():
    with pytest.raises(UserError, match=r"The class \w+ is too short"):
        prepare(tiny_diagnosis(data__max_samples=300))


def test_windows_on_the_device_are_the_recordings_own_samples():
    problem = prepare(tiny_diagnosis(data__front_end="raw", data__step=100))
    dataset = simulated_faults.bearings()
    for i in (0, 17, len(problem.test) - 1):
        path, start, _ = problem.test_rows.iloc[i]
        (recording,) = dataset.read(dataset.table[dataset.table["path"] == path])
        np.testing.assert_equal(
            np.asarray(problem.test.take(np.array([i])))[0, 0], recording[start:][:256]
        )


def test_validation_keeps_units_apart_and_leaves_every_class_one():
    rows = pd.DataFrame({"unit": [*"aabbccd"], "label": [*"xxxxxxy"], "split": ""})
    task = tasks.hold_out(Task(rows, rows, rows, rows[:0]))
    assert (set(task.source["unit"]), set(task.validation["unit"])) == ({*"abd"}, {"c"})


@pytest.mark.parametrize(
    ("rate", "up", "down"), [(48_000, 1, 4), (25_600, 15, 32), (11_900, 120, 119)]
)
@pytest.mark.parametrize("chunk", [7, 1000, 10**6])
def test_resampling_in_chunks_matches_scipy_on_the_whole(rate, up, down, chunk):
    x = 3 + rng.normal(size=(5003, 2))
    ours = np.concatenate(list(resampled(np.split(x, range(chunk, len(x), chunk)), rate, 12_000)))
    np.testing.assert_allclose(
        ours, signal.resample_poly(x - x[0], up, down, padtype="edge") + x[0], atol=1e-9
    )


def test_tiles_ignore_where_chunks_end():
    x = np.arange(206.0).reshape(-1, 2)
    batches = list(tiles(np.split(x, [3, 4, 70]), 10, 4))
    assert [len(batch) for batch in batches] == [4, 4, 2]
    np.testing.assert_equal(np.concatenate(batches), x[:100].reshape(10, 10, 2).swapaxes(1, 2))


def test_scalings_and_the_image():
    x = rng.normal(5, 2, (3, 2, 16)).astype("f")
    np.testing.assert_allclose(FrontEnd("raw", "zscore", 16, 1)(x), stats.zscore(x, -1), atol=1e-5)
    scaled = (x - x.min(-1, keepdims=True)) / np.ptp(x, -1, keepdims=True)
    image = FrontEnd("image", "minmax", 16, 1)(x)
    np.testing.assert_allclose(image, scaled.reshape(3, 2, 4, 4), atol=1e-6)
    for scaling in ("zscore", "minmax"):
        assert np.isfinite(FrontEnd("raw", scaling, 16, 1)(0 * x)).all()


def test_statistics_match_scipy():
    x = rng.gamma(2, size=(1, 1, 512))
    level, _, _, kurtosis, skew = np.asarray(frontends.statistics(x))[0, 0, :5]
    expected = x.std(), stats.kurtosis(x.ravel(), fisher=False), stats.skew(x.ravel())
    assert (np.exp(level), np.exp(kurtosis), skew) == pytest.approx(expected, rel=1e-4)


def test_the_fault_view_names_the_fault_on_any_bearing_at_any_speed():
    front_end = FrontEnd("vibration", "standard", 12_288, 25_600, 1, frontends.FACTS)
    for machine in (
        simulator.Machine(1800, 4000),
        simulator.Machine(1300, 6000, simulator.Bearing(9, 8, 39)),
    ):
        ones, facts = np.ones(1), [machine.rpm, *list(machine.bearing.columns().values())[:3]]
        faults = [
            simulator.vibration(rng, machine, fault, ones, ones, 12_288, 25_600)
            for fault in ("inner", "outer", "ball")
        ]
        lines = front_end.of_batch(np.stack(faults), np.array([facts] * 3, "f"))[:, 0, -3:]
        assert list(lines.argmax(1)) == [0, 1, 2] and lines.diagonal().min() > 2


def test_a_chipped_sun_tooth_strikes_at_its_order():
    x = planetary.vibration(rng, simulator.Machine(1800, 4000), "chipped", 25_600, 25_600)
    high = signal.sosfilt(signal.butter(6, 3000, "high", fs=25_600, output="sos"), x)
    envelope = np.abs(np.fft.rfft(np.abs(signal.hilbert(high))))
    assert 40 + envelope[40:120].argmax() == 75  # 3 planets x 100 / 120 x 30 Hz.


def test_noise_has_the_share_of_the_power_that_is_asked_for():
    tone = np.sin(2 * np.pi * 1000 * np.arange(8192) / 8192)[None, None].repeat(4, 0)
    assert (augment.noisy(rng, tone, 1.0, -1) - tone).var() == pytest.approx(0.5, rel=0.05)


def test_other_speeds_move_a_tone_and_its_rpm_and_read_nothing_beyond_the_windows():
    tone = np.sin(2 * np.pi * 200 * np.arange(9000) / 1024).astype("f")[:, None]
    tone[:100] = tone[8164:] = np.nan  # Held out.
    windows = pd.DataFrame({"recording": 7, "start": 100 + 128 * np.arange(56), "rpm": 200.0})
    signals, played = augment.at_other_speeds({7: tone}, windows, 1024)
    cut = np.array(
        [signals[r][at : at + 1024, 0] for r, at in played[["recording", "start"]].values]
    )
    assert np.isfinite(cut).all()
    lines = np.abs(np.fft.rfft(cut)).argmax(1)
    np.testing.assert_allclose(lines, played["rpm"])
    assert lines.tolist() == np.resize(range(192, 209, 2), 56).tolist()


def test_other_speeds_change_the_source_alone_and_keep_its_labels():
    plain, varied = (prepare(tiny_diagnosis(data__augment=kind)) for kind in ("", "speed"))
    np.testing.assert_array_equal(plain.training.labels, varied.training.labels)

    def same(role):
        return np.isclose(*(role(p).take(np.arange(9)) for p in (plain, varied))).all((1, 2))

    assert same(lambda p: p.training.source).tolist() == (augment.SPEEDS == 1).tolist()
    assert same(lambda p: p.training.target).all() and same(lambda p: p.test).all()
    assert same(lambda p: p.validation.windows).all()


def test_a_recording_of_one_window_keeps_it_at_every_speed():
    signals = {row: rng.normal(size=(64, 2)).astype("f") for row in range(9)}
    windows = pd.DataFrame({"recording": range(9), "start": 0, "label": list("abcdefghi")})
    played, moved = augment.at_other_speeds(signals, windows, 64)
    assert list(moved["label"]) == list("abcdefghi") and (moved["start"] == 0).all()
    assert all(len(played[row]) >= 64 for row in moved["recording"])
    np.testing.assert_array_equal(played[moved["recording"][8]], signals[8])


def test_trends_read_only_the_past_and_ignore_a_units_own_level():
    frames, ages = rng.normal(size=(40, 3)).cumsum(0), np.linspace(0, 1, 40)
    np.testing.assert_allclose(trends(frames[:15], ages[:15]), trends(frames, ages)[:15], atol=1e-6)
    np.testing.assert_allclose(trends(frames + 5, ages), trends(frames, ages), atol=1e-4)
