"""A loop with several stores: what it reads back, and its calls in place."""

import numpy as np
import pytest
from lowering_support import load_text, operator
from test_wrong_results import branches

from support.operators import shrunk

PARAMETERS = (
    "x: dl.In[f32], a: dl.In[f32], y: dl.InOut[f32], z: dl.InOut[f32], "
    "m: dl.InOut[f32], n: dl.InOut[f32], which: int"
)
ROWS, WHOLE = "for r in dl.rows(x):", "for r in dl.whole(x):"


def row_sum(values):
    return values.sum(axis=-1, keepdims=True)


# The loop, its statements, the arrays that are one, and NumPy's results.
CASES = {
    "a total between two tiles": (
        WHOLE,
        "v = x[r]; y[r] = v + 1; m[()] = dl.sum(v); z[r] = v * 2",
        "xy",
        lambda x, a: {"y": x + 1, "m": x.sum(), "z": x * 2},
    ),
    "a number that its total replaces": (
        WHOLE,
        "s = +a[()]; t = dl.sum(x[r]); m[()] = t + s; n[()] = s; y[r] = x[r] * s + t",
        "am",
        lambda x, a: {"m": x.sum() + a, "n": a, "y": x * a + x.sum()},
    ),
    "rows, and columns of others": (
        ROWS,
        "v = x[r]; y[r] = v + 1; m[r, 0] = dl.sum(v); z[r, 0 : x.shape[-1]] = v * 2",
        "xy",
        lambda x, a: {"y": x + 1, "m": row_sum(x), "z": x * 2},
    ),
    "columns updated through another view": (
        ROWS,
        "v = x[r]; w = z[0:][r, 0:]; y[r] = v + 1; z[r, 0:] = w + v",
        "xy",
        lambda x, a: {"y": x + 1, "z": x},
    ),
    "one a row between two rows": (
        ROWS,
        "v = x[r]; s = a[r, 0]; y[r] = v * s; m[r, 0] = s + 1; z[r] = v - s",
        "xy am",
        lambda x, a: {"y": x * a, "m": a + 1, "z": x - a},
    ),
    "a row of one number, read back": (
        ROWS,
        "y[r] = a[r, 0]; m[r, 0] = dl.sum(y[r]); z[r] = 2; n[r, 0] = dl.sum(z[r] + 1)",
        "",
        lambda x, a: {"m": a * x.shape[-1], "n": 0 * a + 3 * x.shape[-1]},
    ),
    "a total that fills columns, read back": (
        ROWS,
        "y[r, 1:5] = dl.sum(x[r]); m[r, 0] = dl.sum(y[r, 1:5] + x[r, 0:1])",
        "",
        lambda x, a: {"m": 4 * (row_sum(x) + x[:, :1])},
    ),
    "a total as an imaginary part": (
        ROWS,
        "y[r] = dl.imag(dl.complex(x[r], dl.sum(x[r]))) * x[r]",
        "",
        lambda x, a: {"y": row_sum(x) * x},
    ),
    "a tensor of one number, read back": (
        WHOLE,
        "y[r] = a[()]; m[()] = dl.sum(y[r])",
        "",
        lambda x, a: {"m": a * x.size},
    ),
}


@pytest.fixture(scope="module")
def op(tmp_path_factory):
    bodies = (
        "\n    ".join([loop, *statements.split("; ")])
        for loop, statements, _, _ in CASES.values()
    )
    text = operator(branches(*bodies), PARAMETERS)
    return load_text(tmp_path_factory.mktemp("stores"), text)


@pytest.mark.parametrize("columns", [9, 3001], ids=["short rows", "long rows"])
@pytest.mark.parametrize("case", CASES)
def test_a_loop_gives_numpys_results(op, case, columns):
    loop, _, same, reference = CASES[case]
    x = np.arange(3 * columns, dtype=np.float32).reshape(3, columns) % 7
    a = np.array(5 if loop == WHOLE else [[2], [3], [5]], np.float32)
    expected = reference(x.copy(), a.copy())
    arrays = {"x": x, "a": a}
    arrays |= {name: np.zeros_like(x if name in "yz" else a) for name in "yzmn"}
    arrays |= {written: arrays[read] for read, written in same.split()}
    shrunk(op, 3, 8192)(**arrays, which=list(CASES).index(case))
    for name, values in expected.items():
        np.testing.assert_array_equal(arrays[name], values, name)


def test_a_later_stage_copies_in_what_an_earlier_one_stored(tmp_path):
    body = """
    q = dl.queue(f32)
    doubled = dl.queue(f32)
    again = dl.queue(f32)
    for t in dl.tiles(x):
        with dl.copy_in:
            q[:] = x[t]
        with dl.compute:
            doubled[:] = q * 2
        with dl.copy_out:
            x[t] = doubled
        with dl.copy_in:
            again[:] = x[t]
        with dl.copy_out:
            y[t] = again
    """
    op = load_text(tmp_path, operator(body, "x: dl.InOut[f32], y: dl.Out[f32]"))
    x = np.arange(5, dtype=np.float32)
    np.testing.assert_array_equal(op(x.copy()), (2 * x, 2 * x))
