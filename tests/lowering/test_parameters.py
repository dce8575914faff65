"""Each kind of parameter from Python, against NumPy."""

import itertools

import numpy as np
import pytest
from lowering_support import HERE, compile_file, operator, refusal
from parameter_operators import blended

import dslc
from support.operators import load, write

SOURCE = HERE / "parameter_operators.py"
X = np.arange(-30, 30, dtype="f4").reshape(6, 10)
ONE = np.ones(3, "f4")


def op(name):
    return load(f"{SOURCE}:{name}")


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_every_combination_of_given_and_absent(dtype):
    x = X.astype(dtype)
    choices = {
        "mode": ["keep", "clip", "fill"],
        "gains": [None, (0.5, 1.5)],
        "scale": [None, 0.25],
    }
    for bias, *values in itertools.product([None, x[:, 0].copy()], *choices.values()):
        given = dict(
            zip(choices, values, strict=True), order=(1, 0), flips=[False, True]
        )
        expected = blended(x, bias, 2.5, [1, 3], **given).astype(dtype)
        got = op("blend")(x, bias, 2.5, [1, 3], **given)
        np.testing.assert_array_equal(got, expected, strict=True)


def test_defaults_and_the_ways_to_give_a_list():
    expected = np.maximum(X.T[1:8], 0)
    for borders in ([1, 2], range(1, 3), np.array([[1], [2]]), np.int32([1, 2])):
        got = op("blend")(X, fill=np.float32(0), borders=borders, gains=[])
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    "changes, said",
    [
        (
            {"mode": "clp"},
            "`mode` must be 'keep', 'clip' or 'fill', not 'clp'; did you",
        ),
        ({"mode": None}, "`mode` must be"),
        ({"order": (1, 0, 2)}, "`order` must name each axis of `x` once"),
        ({"order": (1, 1)}, "`order` must name axes"),
        ({"order": "10"}, "`order` must be a list of ints"),
        ({"order": (1, 0.0)}, r"`order\[1\]` must be an int"),
        ({"gains": [1] * 257}, "`gains` has 257 items, but a list holds at most 256"),
        ({"borders": [1]}, "`borders` must have 2 items"),
        ({"borders": None}, "`borders` must be a list of ints"),
        ({"fill": ONE}, "`fill` must be a float, not an array"),
        ({"x": None}, "`x` must be a NumPy or device array, not None"),
        ({"bias": np.ones(6, "f2")}, "`bias` is float16, but must be float32"),
    ],
)
def test_a_refusal_names_the_parameter_and_writes_nothing(changes, said):
    out = np.full((10, 6), 7, "f4")
    with pytest.raises(dslc.ArgumentError, match=said):
        op("blend")(**{"x": X, "fill": 0, "borders": [0, 0], **changes}, out=out)
    assert (out == 7).all()


def test_a_missing_required_input_is_named():
    with pytest.raises(dslc.ArgumentError, match=r"no value for `fill`, `borders`$"):
        op("blend")(X)


def test_rows_of_dtypes_are_the_only_combinations():
    got = op("widen")(X.astype("f2"), np.int8([100]))
    np.testing.assert_array_equal(got, X + 100, strict=True)
    with pytest.raises(dslc.ArgumentError, match="must be int32 when `x` is float32"):
        op("widen")(X, np.int8([100]))


PLAIN = "x: dl.In[f32], y: dl.Out[f32]"
MISTAKES = {
    "a string with no choices": (f"{PLAIN}, mode: str", "pass", 'Literal["mean"'),
    "a default that is no choice": (
        f"{PLAIN}, m: Literal['a'] = 'b'",
        "pass",
        "none of its",
    ),
    "a choice that it lacks": (
        f"{PLAIN}, m: Literal['mean', 'sum']",
        "y.assign(x * (m == 'meen'))",
        "did you mean `mean`?",
    ),
    "an optional that is not tested": (
        f"{PLAIN}, b: dl.In[f32] | None = None",
        "y.assign(x + b)",
        "the case in which `b` is None",
    ),
    "None as a plain default": (f"{PLAIN}, k: int = None", "pass", "add `| None`"),
    "an optional with another default": (
        f"{PLAIN}, k: int | None = 1",
        "pass",
        "be None",
    ),
    "an optional output": (
        "x: dl.In[f32], y: dl.Out[f32] | None",
        "pass",
        "single input",
    ),
    "a list of strings": (f"{PLAIN}, k: list[str]", "pass", "needs its choices"),
    "a nested list": (f"{PLAIN}, k: list[list[int]]", "pass", "neither a tensor nor"),
    "halves on the host": (f"{PLAIN}, k: dl.HostIn[dl.float16]", "pass", "cannot read"),
    "a scalar read on the host": (
        f"{PLAIN}, k: dl.Scalar[f32]",
        "dl.require(k > 0)",
        "a condition on the host's numbers",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named(tmp_path, name):
    parameters, body, said = MISTAKES[name]
    text = "from typing import Literal\n" + operator(body, parameters)
    assert said in str(refusal(tmp_path, text))


@pytest.mark.parametrize(
    "keyword, said",
    [
        ("dtypes=[(f32,)]", "a dtype for each of (x, y)"),
        ("dtypes=[(f32, dl.int8)]", "gives `y` int8"),
        ("dtypes=[f32, f32]", "must list rows"),
        ("aclnn='aclnnOp'", "cannot follow `aclnn`"),
    ],
)
def test_a_mistake_in_the_decorator_is_named(tmp_path, keyword, said):
    text = operator("y.assign(x)", PLAIN, f'operator("Op", {keyword})')
    assert said in str(refusal(tmp_path, text))


def test_the_staged_form_keeps_the_new_parameters(tmp_path):
    text = """
        from typing import Literal
        import dslc.dsl as dl
        f32 = dl.float32
        @dl.operator("Op", aclnn="Other")
        def op(xs: list[dl.In[f32]], b: dl.In[f32] | None, ys: list[dl.Out[f32]],
               k: list[float] = (2,), m: Literal["a", "b"] = "a", n: int | None = None):
            gain = 1
            for factor in k:
                gain *= factor if m == "a" else -factor
            while n is not None and gain < n:
                gain += gain
            for x, y in zip(xs, ys):
                y[...] = x * gain if b is None else x * gain + b[()]
    """
    staged = compile_file(write(tmp_path / "op.py", text)).staged()
    again = dslc.load(write(tmp_path / "staged.py", staged), backend="sim")
    assert "dl.copy_in" in staged and again.program.api_name == "Other"
    np.testing.assert_array_equal(again([X, ONE], m="b")[1], -2 * ONE)
    np.testing.assert_array_equal(again([X], ONE[:1], k=[3, 1], n=7)[0], 12 * X + 1)
