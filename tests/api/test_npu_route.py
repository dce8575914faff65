"""The NPU route from end to end, on a stand-in for CANN.

Its bisheng builds for the simulator, and its ACL library passes each call on to the
simulator. This shows that our side of the route holds together, and nothing about CANN.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.cann import simulating_cann
from support.operators import load


@pytest.fixture(scope="module")
def cann(tmp_path_factory):
    return simulating_cann(tmp_path_factory.mktemp("cann"))


@pytest.fixture
def dslc(cann, tmp_path):
    def dslc(*arguments, device=None, status=0, **settings):
        environment = {**os.environ, "ASCEND_HOME_PATH": str(cann.home), **settings}
        environment |= {"STAND_IN_SOC": device} if device else {}
        command = [sys.executable, "-m", "dslc", *arguments, "--json"]
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    return dslc


def test_an_attached_device_is_used_and_gets_the_tested_text(dslc, cann):
    report = dslc("run", "real", "input=complex64", device="Ascend910B3")
    assert (report["backend"], report["passed"]) == ("npu", True)
    (source,) = [word for word in cann.commands()[-1] if word.endswith(".asc")]
    for name, text in load("real").program.files.items():
        assert Path(source).with_name(name).read_text() == text
    assert dslc("doctor", device="Ascend910B3")["backend"] == "npu"


def test_the_attached_device_is_the_default_chip(dslc):
    report = dslc("compile", "real", "--emit-only", device="Ascend950PR_9589")
    assert report["operators"][0]["soc"] == "Ascend950PR_9589"


def test_another_chip_than_the_attached_one(dslc):
    arguments, device = ("explain", "real", "--soc=Ascend910B"), "Ascend950PR_9589"
    assert dslc(*arguments, device=device)["backend"] == "sim"
    error = dslc(*arguments, "--backend=npu", device=device, status=1)["error"]
    assert "cannot run code for Ascend910B3" in error["message"]


def test_cann_without_a_device(dslc):
    assert dslc("compile", "real")["backend"] == "npu"
    assert dslc("explain", "real")["backend"] == "sim"
    error = dslc("run", "real", "--backend=npu", status=1)["error"]
    assert "207004 (no device)" in error["message"]


@pytest.mark.parametrize("command", [("explain",), ("compile", "--emit-only")])
def test_the_simulator_asks_no_device(dslc, command):
    report = dslc(*command, "real", "--backend=sim", device="Ascend950PR_9589")
    assert report.get("operators", [report])[0]["soc"] == "Ascend910B3"


def test_a_chip_that_dslc_does_not_serve_leaves_the_simulator(dslc):
    device = "Ascend310P3"
    report = dslc("run", "real", device=device)
    assert (report["backend"], report["passed"]) == ("sim", True)
    assert dslc("doctor", device=device)["backend"] == "sim"
    error = dslc("run", "real", "--backend=npu", device=device, status=1)["error"]
    assert "does not serve the attached chip, Ascend310P3" in error["message"]


def test_a_950dt_is_served(dslc):
    report = dslc("run", "real", "input=complex64", device="Ascend950DT_9582")
    assert (report["backend"], report["soc"]) == ("npu", "Ascend950DT_9582")
    assert report["passed"]


def test_a_slice_of_a_chip_is_not_tuned(dslc, tmp_path):
    source = shutil.copy(ROOT / "ops/real.py", tmp_path)
    report = dslc("tune", source, device="Ascend910B3", status=1, STAND_IN_SLICE="5")
    assert "5 of the 40 vector cores" in report["error"]["message"]


def test_several_devices(cann):
    settings = {
        "ASCEND_HOME_PATH": str(cann.home),
        "STAND_IN_SOC": "Ascend910B3",
        "STAND_IN_SLICE": "5",
        "DSLC_SIM_DEVICES": "4",
    }
    tests = Path(__file__).with_name("on_stand_in_devices.py")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", tests],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
