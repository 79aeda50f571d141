"""Runs of format 1 open, predict and report the same for ever.

Each zip holds a run or a sweep on simulated data, a few signals, and the predictions and the report
that its release gave: 0.2.0 on jax 0.10, unless its name has another. Never write one again.
"""

from pathlib import Path

import pandas as pd
import pytest

from jaxda import cli
from tests.support import unpack

STORED = ("diagnose", "rul", "dcadc", "mscjacn", "dense_lmmd", "mwsan", "mcd_oc", "sweep")
STORED += ("diagnose_0_3", "rul_0_3")


@pytest.fixture(params=STORED)
def unpacked(request, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(request.param, tmp_path))


def test_it_predicts_the_same(unpacked):
    expected = pd.read_csv("predictions.csv")
    assert expected.filter(["confidence", "rul"]).iloc[:, 0].std() > 0.005
    run = min(Path("run").glob("dann*"), default="run")
    assert cli.main(["predict", str(run), "manifest.csv", "--output", "predictions.csv"]) == 0
    found = pd.read_csv("predictions.csv")[list(expected)]
    seconds = list(expected.filter(like="seconds"))
    pd.testing.assert_frame_equal(
        found.drop(columns=seconds), expected.drop(columns=seconds), rtol=0, atol=2e-5
    )
    pd.testing.assert_frame_equal(found[seconds], expected[seconds], rtol=1e-3)


def test_it_reports_the_same(unpacked):
    expected = pd.read_csv("report.csv")
    # 0.2.0 let an interval leave its metric's range.
    for ends, least in [(["low", "high"], 0), (["gain_low", "gain_high"], -1)]:
        expected[ends] = expected[ends].clip(least, 1)
    assert cli.main(["report", "run", "--output", "report.csv"]) == 0
    pd.testing.assert_frame_equal(
        pd.read_csv("report.csv")[list(expected)], expected, rtol=0, atol=1e-11
    )
