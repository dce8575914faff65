"""dslc installed outside the checkout, beside a user's own ops/ and runtime/."""

import os
import shutil
import site
import subprocess
import sys
import venv

import pytest

from support import ROOT
from support.docs import examples
from support.operators import write

USER_SCRIPT = """
import pathlib, sys
import numpy as np
import dslc, ops, runtime

assert ops.OWNER == runtime.OWNER == "the user"
assert pathlib.Path(dslc.__file__).is_relative_to(sys.prefix)
x = (np.arange(1000) * (1 + 2j)).astype(np.complex64)
y = np.zeros(1000, np.complex64)
for real in (dslc.load("real"), dslc.load("ops/real.py")):
    assert np.array_equal(real(x), x.real)
dslc.load("ops/ccopy.py", soc="Ascend950PR")(1000, x, 1, y, -1)
assert np.array_equal(y, x[::-1])
"""


def run(*command, cwd=None):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_the_manual_s_tests(python, project):
    """The project of docs/testing.md, under xdist, with the plugin's options."""
    page = "docs/testing.md"
    for text in (*examples(page), *examples(page, "csv")):
        write(project / text.split()[1], text)  # its first line is "# PATH"
    more = """
        import dslc.testing

        def test_the_options_reach_the_workers(worker_id):
            report = dslc.testing.check("ccopy", "tests/ccopy.csv")
            assert worker_id != "master" and "simulator of Ascend950PR" in str(report)

        @dslc.testing.parametrize("ops/log.py")
        def test_generated(case):
            case.check()
        """
    write(project / "tests/test_more.py", more)
    options = ("--soc", "Ascend950PR", "--backend", "sim", "-n", 2, "-v")
    printed = run(python, "-m", "pytest", *options, cwd=project)
    for item in ("log", "ccopy[backwards]", "generated[float32_second_tile_1]"):
        assert f"::test_{item}" in printed
    assert "::test_the_options_reach_the_workers" in printed


def pip(*arguments):
    """Offline: the dependencies and the build tools are this environment's."""
    options = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", arguments[0], *options, *arguments[1:])


@pytest.fixture
def repository(tmp_path):
    """A repository of the working tree's sources, without what a build leaves."""
    folder = tmp_path / "dslc"
    folder.mkdir()
    for name in ("api", "dsl", "lowering", "ops", "runtime"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed(route, repository, tmp_path):
    prefix = tmp_path / "environment"
    venv.create(prefix)
    (packages,) = prefix.glob("lib/python*/site-packages")
    # Plain paths, so that the .pth file of an editable install there is not followed.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    requirement = f"git+{repository.as_uri()}"
    if route == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("dslc-*.whl")
    before = set(packages.iterdir())
    pip("install", "--ignore-installed", "--prefix", prefix, requirement)
    added = {path.name.partition("-")[0] for path in set(packages.iterdir()) - before}
    assert added == {"dslc"}
    shutil.rmtree(repository)

    project = tmp_path / "project"
    for package in ("ops", "runtime"):
        (project / package).mkdir(parents=True)
        (project / package / "__init__.py").write_text('OWNER = "the user"\n')
    for name in ("real.py", "scopy.py", "ccopy.py"):
        shutil.copy(ROOT / "ops" / name, project / "ops")
    python = prefix / "bin/python"
    run(python, "-c", USER_SCRIPT, cwd=project)
    printed = run(python, prefix / "bin/dslc", "run", "ops/real.py", cwd=project)
    assert "bit for bit" in printed
    if route == "wheel":
        run_the_manual_s_tests(python, project)
