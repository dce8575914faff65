"""Every kind of parameter gives the same bits from Python, C and torch.compile."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import dslc
from support.operators import cli, load

HERE = Path(__file__).parent
OPERATORS = HERE.parent / "lowering" / "parameter_operators.py"


def matrix(rows, columns, dtype=np.float32, turned=False):
    """As in every_kind.c."""
    items = ((np.arange(rows * columns) * 5 + rows) % 23 - 11).astype(dtype)
    items = items / dtype(7) if dtype is np.float32 else items
    return items.reshape((rows, columns), order="F" if turned else "C")


def calls():
    x = matrix(6, 40)
    xs = [matrix(3, 500), matrix(0, 4), matrix(5, 7, turned=True)]
    ends = [matrix(3, 500, turned=True), matrix(0, 4), matrix(5, 7)]
    given = {"mode": "keep", "order": [0, 1], "gains": [0.3, 1.1], "scale": -0.7}
    return {
        "defaults": ("blend", [x, None, 0.1, [1, 2]], {}),
        "all_given": (
            "blend",
            [x, matrix(1, 40), 0.1, [1, 2]],
            {**given, "flips": [False, True]},
        ),
        "lists": ("foreach_lerp", [xs, ends], {"weights": [0.1, 0.5, 0.9]}),
        "updated_list": ("foreach_scale", [xs, 1.7], {}),
        "length_from_attribute": ("cut", [x], {"sizes": [4, 0, 9], "axis": 1}),
        "row_of_dtypes": ("widen", [x, matrix(6, 40, np.int32)], {}),
    }


def bits(result):
    arrays = result if isinstance(result, list) else [result]
    return "".join(np.asarray(array).tobytes().hex() for array in arrays)


def from_python(case):
    name, arguments, keywords = calls()[case]
    result = load(f"{OPERATORS}:{name}")(*arguments, **keywords)
    return arguments[0] if case == "updated_list" else result


def test_c_gets_the_bits_that_python_gets(tmp_path):
    names = {name for name, _, _ in calls().values()}
    options = [f"--with={OPERATORS}:{name}" for name in sorted(names)]
    options += ["-Wall", "-Wextra", "-Werror", "-o", tmp_path / "program"]
    cli("cc", HERE / "every_kind.c", *options)
    done = subprocess.run([tmp_path / "program"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    printed = dict(line.split() for line in done.stdout.splitlines())
    assert printed == {case: bits(from_python(case)) for case in calls()}


@pytest.mark.parametrize("case", calls())
def test_torch_compile_gets_the_bits_that_python_gets(case):
    torch = pytest.importorskip("torch")
    name, arguments, keywords = calls()[case]
    operator = dslc.torch.register(load(f"{OPERATORS}:{name}"))
    tensors = torch.utils._pytree.tree_map_only(np.ndarray, torch.from_numpy, arguments)
    torch.compiler.reset()
    compiled = torch.compile(
        lambda *given: operator(*given, **keywords),
        fullgraph=True,
        dynamic=True,
        backend="aot_eager",
    )
    result = compiled(*tensors)
    assert bits(tensors[0] if result is None else result) == bits(from_python(case))


def test_those_are_numpy_s_bits():
    _, (x, bias, *_), _ = calls()["all_given"]
    gain = sum(map(float, np.float32([0.3, 1.1]))) * float(np.float32(-0.7))
    _, (xs, ends), _ = calls()["lists"]
    weights = np.float32([0.1, 0.5, 0.9])
    expected = {
        "defaults": np.maximum(x.T[1:-2], np.float32(0.1)),
        "all_given": x[1:-2, ::-1] * np.float32(gain) + bias,
        "lists": [a + w * (b - a) for a, b, w in zip(xs, ends, weights, strict=True)],
        "updated_list": [each * np.float32(1.7) for each in xs],
        "length_from_attribute": np.split(x, [4, 4, 13], 1)[:3],
        "row_of_dtypes": x + matrix(6, 40, np.int32).astype(np.float32),
    }
    for case in calls():
        assert bits(from_python(case)) == bits(expected[case]), case
