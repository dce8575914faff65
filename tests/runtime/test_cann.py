from pathlib import Path

import attrs
import pytest

from dslc.runtime.cann import CannToolchain, find_cann
from dslc.runtime.errors import ToolchainError
from dslc.runtime.target import Target
from support.cann import StandInCann

TARGET = Target(soc="Any", arch=2201, cores=4, ub_bytes=1024, mhz=1, l2_mib=1)
FILES = {
    "op_kernel.h": "// op.py:1: text\n",
    "op_host.asc": "k<<<1, nullptr, s>>>();\n",
}


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("DSLC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    monkeypatch.delenv("ASCEND_TOOLKIT_HOME", raising=False)


@pytest.mark.skipif(Path("/usr/local/Ascend").exists(), reason="CANN is installed")
def test_discovery_order(tmp_path, monkeypatch):
    with pytest.raises(ToolchainError, match=r"not found\n.*set_env\.sh"):
        find_cann()
    for usual in ("Ascend/ascend-toolkit/latest", "Ascend/cann"):
        home = StandInCann(tmp_path / usual).home
        assert find_cann().home == home
    for variable in ("ASCEND_TOOLKIT_HOME", "ASCEND_HOME_PATH"):
        monkeypatch.setenv(variable, str(StandInCann(tmp_path / variable).home))
        assert find_cann().home == tmp_path / variable


def test_a_variable_that_points_nowhere_is_not_passed_over(tmp_path, monkeypatch):
    StandInCann(tmp_path / "Ascend/cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "gone"))
    with pytest.raises(ToolchainError, match=r"ASCEND_HOME_PATH names .*gone"):
        find_cann()


@pytest.mark.parametrize(("arch", "acl"), [(2201, "ascendcl"), (3510, "acl_rt")])
def test_command_line(tmp_path, arch, acl):
    cann = StandInCann(tmp_path / "my cann", acl=f"lib{acl}.so")
    target = attrs.evolve(TARGET, arch=arch)
    library = CannToolchain(cann.home).build_library("op", FILES, target)
    assert library.name == "libop.so" and library.is_file()
    (command,) = cann.commands()
    assert {f"--npu-arch=dav-{arch}", "-shared", "-fPIC", f"-l{acl}"} <= set(command)
    assert {f"-I{cann.home}/include", f"-L{cann.home}/lib64"} <= set(command)
    (source,) = [Path(word) for word in command if word.endswith(".asc")]
    assert {path.name: path.read_text() for path in source.parent.iterdir()} == FILES


def test_builds_are_cached_by_text_and_architecture(tmp_path):
    cann = StandInCann(tmp_path / "cann")
    build = CannToolchain(cann.home).build_library
    assert build("op", FILES, TARGET) == build("op", FILES, TARGET)
    assert len(cann.commands()) == 1
    build("op", {**FILES, "op_kernel.h": ""}, TARGET)
    build("op", FILES, attrs.evolve(TARGET, arch=3510))
    assert len(cann.commands()) == 3


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        ("sys.exit('op_kernel.h:3: error: no')", r"status 1\nop_kernel.h:3: error: no"),
        ("import os; os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("print('licence expired')", r"wrote no libop\.so\nlicence expired"),
    ],
)
def test_a_failure_of_bisheng_is_reported_and_not_cached(tmp_path, action, complaint):
    cann = StandInCann(tmp_path / "cann", action=action)
    for _ in range(2):
        with pytest.raises(ToolchainError, match=complaint):
            CannToolchain(cann.home).build_library("op", FILES, TARGET)
    assert len(cann.commands()) == 2


def old_release(cann):
    cann.version_header.unlink()
    (cann.home / "version.cfg").write_text("runtime_running_version=[7.7.0.1:8.1.RC1]")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (old_release, r"CANN 8\.1 .* too old\n.*8\.5"),
        (lambda cann: cann.bisheng.unlink(), "has no compiler"),
        (lambda cann: cann.bisheng.chmod(0o644), "cannot start .*bisheng"),
        (lambda cann: cann.acl.unlink(), r"no lib64/libacl_rt\.so"),
    ],
)
def test_an_unusable_installation_is_explained(tmp_path, damage, complaint):
    cann = StandInCann(tmp_path / "cann")
    damage(cann)
    with pytest.raises(ToolchainError, match=complaint):
        CannToolchain(cann.home).build_library("op", FILES, TARGET)
