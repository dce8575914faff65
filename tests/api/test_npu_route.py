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

from dslc.backends import simulator
from dslc.runtime.compiler import host_compiler
from support.cann import StandInCann
from support.operators import load

BISHENG = """
from dslc.backends import target_of
from dslc.lowering.chips import find_chip
from dslc.runtime.simulator import simulator_toolchain
source = pathlib.Path(next(word for word in arguments if word.endswith(".asc")))
files = {path.name: path.read_text() for path in source.parent.iterdir()}
chip = find_chip("Ascend910B3" if "--npu-arch=dav-2201" in arguments else "Ascend950")
built = simulator_toolchain().build_library("op", files, target_of(chip))
output.write_bytes(built.read_bytes())
"""
# Any function that is not defined here is found in the simulator, which it links to.
ACL = """
#include <cstdlib>
extern "C" const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }
extern "C" int aclrtGetDeviceCount(unsigned* count) {
    *count = 1;
    return aclrtGetSocName() ? 0 : 207004;
}
"""


@pytest.fixture(scope="module")
def cann(tmp_path_factory):
    cann = StandInCann(tmp_path_factory.mktemp("cann"), action=BISHENG)
    source, library = cann.home / "acl.cpp", simulator().toolchain.acl_library
    source.write_text(ACL)
    flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", f"-Wl,-rpath,{library.parent}"]
    host_compiler().run([source, *flags, library, "-o", cann.acl])
    return cann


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
