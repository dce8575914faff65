"""profile and tune on the NPU route. The stand-in's events give modelled times."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.cann import simulating_cann
from support.operators import load


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    home = simulating_cann(tmp_path_factory.mktemp("cann")).home
    return {**os.environ, "ASCEND_HOME_PATH": str(home), "STAND_IN_SOC": "Ascend910B3"}


@pytest.fixture
def dslc(environment, tunables):
    def dslc(name, *arguments, status=0):
        command = [sys.executable, "-m", "dslc", name, "tunables.py:blend", "--json"]
        done = subprocess.run(
            [*command, *arguments], env=environment, capture_output=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    return dslc


def test_profile_times_with_events(dslc, tunables):
    report = dslc("profile", "x=50000", "--html=page.html")
    assert (report["backend"], report["modelled"]) == ("npu", False)
    assert report["bytes"] == 600_000
    assert (
        report["pipes"] is report["bursts"] is report["roofline_microseconds"] is None
    )
    x = np.zeros(50_000, np.float32)
    modelled = load(f"{tunables}:blend").profile(x, x.copy()).microseconds
    assert report["microseconds"] == pytest.approx(modelled, rel=0.01)
    page = Path("page.html").read_text()
    assert "measured with ACL events" in page and "<canvas" not in page


def test_what_needs_the_model_is_refused(dslc):
    error = dslc("profile", "--html=page.html", "--trace=trace.json", status=1)["error"]
    assert "back end `sim`" in error["message"] and not Path("page.html").exists()
    assert "back end `sim`" in dslc("tune", "--cold", status=1)["error"]["message"]


def test_tune_times_with_events(dslc, saved):
    report = dslc("tune", "x=2000", "--buffers=2")
    assert (report["backend"], report["modelled"]) == ("npu", False)
    assert 0 < report["tuned"]["microseconds"] <= report["untuned"]["microseconds"]
    assert "(measured, L2 warm)" in saved.read_text()
