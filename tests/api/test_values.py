"""op.values, `dslc run --show`, print, and the named values in a failure's report."""

import re
from pathlib import Path

import numpy as np
import pytest

import dslc
import dslc.testing
from dslc.lowering.check import launches
from support.docs import examples
from support.operators import cli, cli_json, load, shrunk, write

FILE = Path(__file__).with_name("watched_operators.py")


def op(name):
    return load(f"{FILE}:{name}")


def floats(*shape):
    return np.random.default_rng(0).uniform(-5, 5, shape).astype(np.float32)


ROWS = [(7, "short rows"), (60_001, "long rows")]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The layer norm of the page on finding a mistake."""
    folder = tmp_path_factory.mktemp("planted")
    return write(folder / "layer_norm.py", examples("docs/debugging.md")[0])


@pytest.mark.parametrize(("width", "layout"), ROWS)
def test_the_values_of_the_mended_layer_norm_are_numpy_s(planted, width, layout):
    text = planted.read_text().replace("dl.sum(", "dl.mean(")
    layer_norm = load(write(planted.with_name("mended.py"), text))
    x, gamma = floats(3, width), floats(width)
    assert layer_norm.plan(x, gamma)[0].layout == layout
    values, wide = layer_norm.values(x, gamma), x.astype(np.float64)
    mean, variance = wide.mean(-1, keepdims=True), wide.var(-1, keepdims=True)
    steps = {"mean": mean, "centred": wide - mean, "variance": variance}
    steps["scale"] = 1 / np.sqrt(variance + 1e-5)
    assert list(values) == list(steps)
    for name, value in values.items():
        assert value.shape == steps[name].shape
        np.testing.assert_allclose(value, steps[name], rtol=1e-5, atol=1e-6)
    with pytest.raises(KeyError, match="did you mean `centred`"):
        values["centered"]


def test_a_value_that_is_wrong_elsewhere_is_the_first_to_differ(planted):
    text = planted.read_text().replace("dl.sum(", "dl.mean(")
    text = text.replace("dl.mean(x, axis=-1, keepdims=True)", "dl.mean(x, axis=-1)")
    file = write(planted.with_name("squeezed.py"), text)
    report = cli("run", file, "x=4x4", "gamma=4", status=1).stdout
    rows = dict(re.findall(r"^ +(\w+)\[.*\] += \S+ *(.*)", report, re.M))
    assert rows["mean"].endswith("its shape is (4,), and the reference's (4, 1)")
    assert rows["centred"].endswith("but not everywhere  <- the first to differ")


def test_the_page_shows_what_a_wrong_run_says(planted, monkeypatch):
    monkeypatch.chdir(planted.parent)
    command, said = examples("docs/debugging.md", "console")[0].split("\n", 1)
    assert cli(*command.split()[2:], status=1).stdout == said


@pytest.mark.parametrize(("width", "layout"), ROWS)
def test_a_wrong_run_names_the_step_that_went_astray(planted, width, layout):
    assert load(planted).plan(floats(2, width), floats(width))[0].layout == layout
    report = cli("run", planted, f"x=2x{width}", f"gamma={width}", status=1).stdout
    rows = dict(re.findall(r"^ +(\w+)\[.*\] += \S+ *(.*)", report, re.M))
    assert rows["mean"] == rows["centred"] == "as in the reference"
    assert rows["variance"].endswith("<- the first to differ")
    assert re.fullmatch(r"the reference has \S+", rows["scale"])


@pytest.mark.parametrize("width", [width for width, _ in ROWS])
def test_a_failing_test_shows_the_wrong_value_by_its_name(planted, tmp_path, width):
    text = f"case_name,x_shape,gamma_shape\none,3x{width},{width}\n"
    cases = write(tmp_path / "cases.csv", text)
    with pytest.raises(dslc.testing.CheckFailed) as caught:
        dslc.testing.check(load(planted), cases)
    pattern = r"variance\[0, 0\] += (\S+) +the reference has (\S+)  <- the first"
    ours, theirs = map(float, re.search(pattern, str(caught.value)).groups())
    terms = re.search(r"smallest.* x=float32\[\d+, (\d+)\]", str(caught.value))[1]
    assert ours == pytest.approx(int(terms) * theirs, rel=1e-5)  # a sum, for a mean


def test_show(planted, tmp_path):
    x = np.float32([[1, 2, 6], [0, 0, 3]])
    np.save(tmp_path / "x.npy", x)
    call = ("run", planted, f"x={tmp_path}/x.npy", "gamma=3", "--show")
    shown = cli(*call, "mean", "-o", tmp_path, status=1).stdout
    assert "  mean: float32[2, 1]\n    [[3.]\n     [1.]]\n" in shown
    assert np.load(tmp_path / "mean.npy").tolist() == [[3], [1]]
    assert (
        "did you mean `mean`" in cli_json(*call, "maen", status=1)["error"]["message"]
    )


def test_queues_and_functions_of_the_staged_form():
    x = floats(2000).astype(np.float16)
    values, even = shrunk(op("staged"), 2, 4096).values(x), x[::2].astype("f4") ** 2
    assert list(values) == ["pairs", "square.product", "even", "sums"]
    np.testing.assert_array_equal(values["pairs"], x, strict=True)
    np.testing.assert_array_equal(values["even"], even, strict=True)  # not yet rounded
    np.testing.assert_array_equal(values["sums"], (even + x[1::2]).astype("f2"))


def test_each_value_is_as_it_was_when_it_was_named(capsys):
    x = np.float32([1, 2, 3])
    line = FILE.read_text().splitlines().index("    t = x + 1") + 1
    values = {k: v.tolist() for k, v in op("update").values(x).items()}
    assert values == {"head": [1, 2], f"t@{line}": [2, 3, 4], "t": [20, 30, 40]}
    assert op("update").values(x, twice=True)["positive"].tolist() == [0, 1, 1]
    assert x.tolist() == [1, 2, 3] and capsys.readouterr().out == ""


def test_print(capsys):
    x = np.float32([1, 2, 3])
    op("update")(x, twice=True)
    assert capsys.readouterr().out.splitlines() == [
        "before (3,) [1. 2. 3.]",
        "twice [False  True  True] (True, 0.375) float32",
        "after [4. 6. 4.]",
    ]
    assert x.tolist() == [4, 6, 4]
    op("update")(x[:0])
    assert capsys.readouterr().out == "before (0,) []\nafter []\n"


def test_export_refuses_an_operator_that_prints(tmp_path):
    arguments = ("export", f"{FILE}:update", "--as", "ops-math", "-o", tmp_path)
    assert re.search(
        r"operators.py:\d+.* still prints", cli(*arguments, status=1).stderr
    )
    assert not list(tmp_path.iterdir())


def test_a_loop_has_a_value_for_each_turn(capsys):
    xs, gain = [floats(5), floats(2, 3)], np.float32([2])
    values = op("listed").values(xs, gain)
    assert (values["count"], values["factor"]) == (11, 3)
    for scaled, x in zip(values["scaled"], xs, strict=True):
        np.testing.assert_array_equal(scaled, 3 * x)
    op("listed")(xs, gain)
    assert capsys.readouterr().out == "5\n11\n"


def test_prints_in_loops_that_store_nothing(capsys):
    assert op("counted")(np.float32([1, 2]), n=2).tolist() == [2, 4]
    assert capsys.readouterr().out == "0 [2. 4.]\n1 [2. 4.]\n2.0\n4.0\n"
    op("counted")(np.float32([1, 2]), n=0)
    assert capsys.readouterr().out == "evaluated\n"


def test_a_loop_on_the_device_shows_its_last_turn_if_it_has_one(capsys):
    op("halved")(np.float32([1, 6]))
    op("halved")(np.float32([1, 0]))
    assert capsys.readouterr().out == "[0.125 0.75 ]\n"


def test_a_routine():
    x, result = floats(9), np.zeros(1, np.float32)
    values = op("snorm").values(3, dslc.to_device(x, "sim"), -4, result)
    np.testing.assert_array_equal(values["squares"], x[::-4] ** 2)
    assert not result.any()


def test_values_that_are_too_many_for_one_kernel(monkeypatch):
    monkeypatch.setattr(launches, "MAX_OPERANDS", 4)
    x = floats(8).astype(np.float16)
    values = dslc.load(f"{FILE}:staged", backend="sim").values(x)
    assert list(values) == ["pairs", "square.product", "even", "sums"]
    np.testing.assert_array_equal(values["even"], x[::2].astype("f4") ** 2)
