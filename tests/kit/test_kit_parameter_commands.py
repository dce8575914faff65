"""Strings, lists and optional inputs on the command line."""

import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from support.operators import cli, cli_json

PLANTED = Path(__file__).with_name("planted_operators.py")
BORDER, SHIFTED = f"{PLANTED}:border", f"{PLANTED}:shifted"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_and_numbers_for_each_kind():
    x, bias = np.float32([[1, 2, 3], [4, 5, 6]]), np.arange(6, dtype=np.float32)
    np.save("x.npy", x)
    np.save("pads.npy", np.int32([1, 2]))
    bias.tofile("bias.bin")
    cli(
        "run",
        BORDER,
        "x=x.npy",
        "by=2",
        "pads=[1, 2]",
        "mode=none",
        "scale=none",
        "-o.",
    )
    padded = np.pad(x, [(0, 0), (1, 2)])
    np.testing.assert_array_equal(np.load("y.npy"), 2 * padded + 2)
    given = ("bias=bias.bin", "by=-0.5", "pads=pads.npy", "mode=a b", "scale=4")
    cli("run", BORDER, "x=x.npy", *given, "-o.")
    np.testing.assert_array_equal(np.load("y.npy"), -2 * padded + 3 + bias)


def test_a_list_of_files_gives_a_file_for_each_result():
    a, b = np.float32([[1, 2], [3, 4]]), np.float32([5])
    np.save("a.npy", a)
    np.save("b.npy", b)
    lists = ("xs=2*a.npy,b.npy", "ends=a.npy, a.npy, b.npy", "shifts=1,2,3", "count=3")
    report = cli_json("run", SHIFTED, *lists, "-o.")
    assert [each["name"] for each in report["outputs"]] == ["ys[0]", "ys[1]", "ys[2]"]
    for at, expected in enumerate((2 * a + 1, 2 * a + 2, 2 * b + 3)):
        np.testing.assert_array_equal(np.load(f"ys.{at}.npy"), expected)
    empty = cli("run", SHIFTED, "xs=empty", "shifts=[]", "count=0")
    assert "no tensor is written" in empty.stdout


@pytest.mark.parametrize(
    ("source", "values", "status", "message"),
    [
        (BORDER, "x=2x3 by=1 pads=1,2 mode=lo", 1, "`mode` must be 'low', 'none' or"),
        (BORDER, "x=2x3 by=1 pads=1", 1, "`pads` must have 2 items"),
        (BORDER, "x=2x3 by=1 pads=1,a", 2, "pads=1,a: that is no list of ints"),
        (BORDER, "x=none by=1 pads=1,2", 2, "x=none: that tensor is not optional"),
        (BORDER, "x=2x3", 2, "border needs by=... pads=..."),
        (SHIFTED, "xs=4 ends=4,4 shifts=1", 1, "`xs` and `ends` must have the same"),
        (SHIFTED, "xs=999999999*4 shifts=1", 1, "`xs` has 999,999,999 items"),
        (SHIFTED, "xs=4,,5 shifts=1", 2, "a tensor is missing from the list"),
    ],
)
def test_a_refusal_names_the_parameter(source, values, status, message):
    assert message in cli("run", source, *values.split(), status=status).stderr


def test_explain_and_profile_show_the_steps():
    call = (SHIFTED, "xs=float32[300,400],0,50", "shifts=1,2,3", "count=3")
    (launch,) = cli_json("explain", *call)["launches"]
    large, small = launch["steps"]
    assert [step["elements"] for step in launch["steps"]] == [120_000, 50]
    assert large["cores"] == len(launch["shares"]) > small["cores"] == 1
    assert "step 1, wave 0: 50 elements on core " in cli("explain", *call).stdout
    profile = cli_json("profile", *call, "--html", "page.html")
    assert profile["launches"][0]["steps"] == launch["steps"]
    assert profile["bytes"] == 3 * 4 * 120_050
    assert "2 in 1 wave" in Path("page.html").read_text()


def test_tune_refuses_steps_and_takes_the_other_kinds():
    shutil.copy(PLANTED, ".")
    saved = Path("planted_operators.tuning.toml")
    refusal = cli("tune", f"{PLANTED.name}:shifted", "shifts=1", status=1).stderr
    assert "has no way to name a step" in refusal and not saved.exists()
    source = f"{PLANTED.name}:border"
    cli("tune", source, "x=40x70", "by=0.5", "pads=1,2", "mode=a b", "--buffers=2")
    (table,) = tomllib.loads(saved.read_text())["launch"]
    typed = shlex.split(table["call"])
    assert {"bias=None", "by=0.5", "pads=1,2", "mode=a b", "scale=None"} <= set(typed)
    (launch,) = cli_json("explain", source, *typed)["launches"]
    assert launch["tuned_by"] and launch["cores"] == table["cores"]
