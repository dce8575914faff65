"""The NPU route from end to end, on a stand-in for CANN.

Its bisheng builds for the simulator, and its ACL library passes each call on to the
simulator. This shows that our side of the route holds together, and nothing about CANN.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.cann import simulating_cann
from support.operators import load


@pytest.fixture(scope="module")
def cann(tmp_path_factory):
    return simulating_cann(tmp_path_factory.mktemp("cann"))


@pytest.fixture
def dslc(cann, tmp_path):
    def dslc(*arguments, device=None, status=0):
        environment = {**os.environ, "ASCEND_HOME_PATH": str(cann.home)}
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
