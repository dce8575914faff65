"""The pytest plugin, as other projects meet it."""

import subprocess
import sys

from kit_support import PLANTED

from support.operators import write


def run_pytest(folder, *arguments, status=0):
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_a_project_that_does_not_use_it_pays_nothing_and_keeps_its_options(tmp_path):
    conftest = """
        def pytest_addoption(parser):
            parser.addoption("--backend")
        """
    test = """
        import sys

        def test_other(pytestconfig):
            assert pytestconfig.getoption("backend") == "postgres"
            heavy = ("dslc", "numpy", "lark", "ml_dtypes", "click", "rich")
            loaded = {name for name in sys.modules if name.split(".")[0] in heavy}
            assert loaded == {"dslc", "dslc.pytest_plugin"}
        """
    write(tmp_path / "conftest.py", conftest)
    write(tmp_path / "test_other.py", test)
    assert "1 passed" in run_pytest(tmp_path, "--backend", "postgres")


def test_failures_are_short_and_leave_other_items_alone(tmp_path):
    write(tmp_path / "cases.csv", "case_name,x_shape,x\nfine,5,INDEX\nnan,5,VALUE_NAN")
    write(tmp_path / "bad.csv", "x_shape,x\n5,IDNEX")
    write(tmp_path / "pytest.ini", "[pytest]\naddopts = --soc=ascend910b --backend sim")
    test = f"""
        from dslc.testing import check, parametrize

        RELU = "{PLANTED}:wrong_at_nan"

        @parametrize(RELU, "cases.csv")
        def test_file(case):
            case.check()

        @parametrize(RELU, "bad.csv")
        def test_bad_file(case):
            case.check()

        def test_absent():
            check("absent.py")

        def test_own_reference():
            check(RELU, "cases.csv", reference=lambda x: -x)
        """
    write(tmp_path / "test_relu.py", test)
    printed = run_pytest(tmp_path, "-v", status=1)
    for words in (
        "test_file[fine] PASSED",
        "test_file[nan] FAILED",
        "test_bad_file[error] FAILED",
        "from     x = nan",
        "bad.csv:2: x: unknown fill `IDNEX`",
        "cannot read absent.py",
        "repeat with: pytest test_relu.py::test_own_reference --dslc-soc Ascend910B3",
    ):
        assert words in printed
    assert "raise " not in printed  # no frame of dslc's own is shown
