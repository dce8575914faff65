"""`dslc test`."""

import csv
import os
import pty
import shlex
import subprocess
import sys

import pytest
from kit_support import PLANTED

from dslc.testing.suite import Suite
from support import A2
from support.cann import simulating_cann
from support.operators import cli, cli_json, load

SWAPPED = f"{PLANTED.name}:swapped_operands"
ROW = "a_shape=3x5 a_fill=INDEX b_fill=VALUE_1"
FAILURE = """\
FAILED row
  swapped_operands on the simulator of Ascend910B3: a=float32[3, 5] b=float32[3, 5]
  14 of 15 elements of `y` miss the precision standard
  first at y[0, 1], core 0, tile 0 (key 1, dense)
    got      -1 (0xbf800000)
    expected 1 (0x3f800000)
    from     b = 1, a = 2
  smallest failing size found: a=float32[1, 2] b=float32[1, 2]
"""


@pytest.fixture
def beside_planted(monkeypatch):
    monkeypatch.chdir(PLANTED.parent)


def test_a_summary_for_each_operator():
    printed = cli("test", "real", "ccopy", "-k", "PLAIN", "-k", "null_h*e").stdout
    assert printed.splitlines() == [
        f"{name} on the simulator of {A2}: {counts} kernels; "
        "but no case reaches a second tile or core"
        for name, counts in (
            ("real", "4 of 4 cases passed, reaching 4 of 4"),
            ("ccopy", "2 of 2 cases passed, reaching 1 of 3"),
        )
    ]


def test_a_failure_and_the_command_that_repeats_it(beside_planted):
    printed = cli("test", SWAPPED, "--row", ROW, status=1).stdout
    assert printed.startswith(FAILURE)
    command = printed.partition("repeat with: ")[2].splitlines()[0]
    program, *arguments = shlex.split(command)
    assert (program, arguments[1]) == ("dslc", SWAPPED)
    again = cli(*arguments, status=1).stdout
    assert "1 of 2 elements" in again and "no smaller size was found to fail" in again


def test_a_source_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "我的 算子").mkdir()
    text = PLANTED.read_text().replace("    ", "\t").replace("\n", "\r\n")
    (tmp_path / "我的 算子" / PLANTED.name).write_bytes(text.encode("utf-8-sig"))
    printed = cli("test", f"我的 算子/{SWAPPED}", "--row", ROW, status=1).stdout
    assert printed.startswith(FAILURE) and f"test '我的 算子/{SWAPPED}' " in printed


def test_json(beside_planted):
    report = cli_json("test", SWAPPED, "--row", ROW, status=1)
    (operator,) = report["operators"]
    assert (report["version"], report["passed"]) == (1, False)
    assert (operator["backend"], operator["total"], operator["failed"]) == ("sim", 1, 1)
    (case,) = operator["cases"]
    assert (case["first_wrong"]["index"], case["first_wrong"]["core"]) == ([0, 1], 0)
    assert (case["outputs"][0]["wrong"], case["outputs"][0]["max_error"]) == (14, 28)
    assert case["smallest"]["a_shape"] == "1x2"


def test_a_report_says_that_it_is_simulated(tmp_path):
    path = tmp_path / "报告 1" / "ccopy.md"
    cli("test", "ccopy", "-k", "64_block_", "-k", "null_handle", "--report", path)
    text = path.read_text("utf-8")
    for words in (
        "# Self-test report: aclblasCcopy",
        "**Passed, but no case reaches a second tile or core**: 4 of 4 cases |",
        "| Source | `ccopy` |",
        "dslc's simulator, not on a device",
        "| y | complex64 | bit for bit | 3 | 12 | 0 | 0 |",  # 3, 4 and 5 elements
        "They are not measurements.",
        "| complex64_block_3 | n=5 incx=1 incy=1 | 1 |",
    ):
        assert words in text
    assert text.count("| pass |") == 4


def test_a_report_of_a_failure(tmp_path, beside_planted):
    cli("test", SWAPPED, "--row", ROW, "--report", tmp_path / "r.md", status=1)
    text = (tmp_path / "r.md").read_text()
    assert "**FAILED**: 0 of 1 cases" in text and FAILURE in text


@pytest.mark.parametrize("name", ["real", "ccopy"])
def test_written_cases_are_read_back_as_they_were(name, tmp_path):
    path, suite = tmp_path / "cases.csv", Suite(load(name))
    cases = [case for case in suite.generate() if not case.has_null_handle]
    assert cli_json("test", name, "--write-cases", path)["total"] == len(cases)
    assert path.read_text().startswith("# dslc case file version 1\n")
    read = suite.format.read_file(path)
    assert [(c.name, c.expect) for c in read] == [(c.name, c.expect) for c in cases]
    assert list(map(suite.format.texts, read)) == list(map(suite.format.texts, cases))


def test_a_routine_s_written_fills_are_those_of_ops_blas(tmp_path):
    cli("test", "ccopy", "--write-cases", tmp_path / "cases.csv")
    rows = list(csv.DictReader((tmp_path / "cases.csv").read_text().splitlines()[1:]))
    fills = {row[name] for row in rows for name in ("x", "y", "x_fill", "y_fill")}
    assert {fill.split("_")[0] for fill in fills} == {"RANDOM", "NULLPTR"}
    assert all(row["expect_result"].startswith("ACLBLAS_STATUS_") for row in rows)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--cases absent.csv", 1, "cannot read absent.csv"),
        ("--cases bad.csv --report out", 1, "bad.csv:2: x: unknown fill `ONES`"),
        ("--cases bad.csv --write-cases bad.csv", 2, "would be overwritten"),
        ("--cases bad.csv --thorough", 2, "choose one of"),
        ("real --write-cases out", 2, "takes one FILE"),
        ("-k null_handle --write-cases out", 1, "no case to write"),
        ("-k nonsense", 1, "no case's name holds nonsense"),
        ("--row n", 1, "`n` is not COLUMN=VALUE"),
    ],
)
def test_wrong_use_writes_nothing(arguments, status, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text(text := "n,incx,incy,x\n1,1,1,ONES\n")
    assert words in cli("test", "ccopy", *shlex.split(arguments), status=status).output
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "dslc", "test", "real", "-k", "plain"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80"}
    subprocess.run(command, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"4/4" in shown


def test_the_same_command_on_a_stand_in_for_a_device(tmp_path):
    cann = simulating_cann(tmp_path / "cann")
    environment = {**os.environ, "ASCEND_HOME_PATH": str(cann.home), "STAND_IN_SOC": A2}
    arguments = ["test", "ccopy", "--backend", "npu", "--report", "r.md"]
    arguments += ["-k", "plain", "-k", "unaligned", "-k", "null"]
    command = [sys.executable, "-m", "dslc", *arguments]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True)
    text = (tmp_path / "r.md").read_text()
    assert "| Run on | an NPU |" in text and "warmed-up runs" in text
