"""Loops, lists and `math` on the host give what Python gives for the same text."""

import numpy as np
import pytest
from host_operators import of_floats, of_ints, steps_to_one
from lowering_support import HERE, UNARY, load_text, operator, refusal
from test_arrays import by_numpy, numbers

import dslc
from support.operators import load, shrunk


def host(name):
    return load(f"{HERE / 'host_operators.py'}:{name}")


@pytest.mark.parametrize("items", [[], [4], [3, 1, 2], [0, -5, 9, 9, 2, -1, 40]])
@pytest.mark.parametrize("n", [0, 1, 2, 27])
def test_ints(monkeypatch, items, n):
    monkeypatch.setitem(of_ints.body.__globals__, "steps_to_one", steps_to_one.body)
    expected = of_ints.body(items, n)
    monkeypatch.undo()
    high, low = host("ints")(items=items, n=n).astype(np.int64).T
    assert list(high << 20 | low) == expected


@pytest.mark.parametrize("x", [0.0, 2.5, -2.5, 3.5, -0.75, 7.25])
def test_floats(x):
    items = [0.25, abs(x), 9.0][: int(abs(x)) % 4]
    expected = np.float32(of_floats.body(items, x))
    assert host("floats")(items=items, x=x).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "given, said",
    [
        ({"items": [-1.0], "x": 1}, "math.sqrt has no finite result"),
        ({"items": [], "x": 1000}, "math.exp has no finite result"),
        ({"items": [], "x": np.nan}, "finite number"),
        ({"items": [1.0] * 250, "x": 1}, "a list has at most 256 items"),
    ],
)
def test_where_python_raises_or_a_list_overflows_the_call_is_refused(given, said):
    with pytest.raises(dslc.ArgumentError, match=said):
        host("floats")(**given)


def test_a_loop_that_does_not_end_is_stopped_with_its_line():
    assert host("endless")(step=5).shape == (1,)
    line = (
        (HERE / "host_operators.py")
        .read_text()
        .split("\n")
        .index("    while left != 0:")
    )
    with pytest.raises(
        dslc.ArgumentError, match=f":{line + 1}: the loop has not ended"
    ):
        host("endless")(step=3)


def test_lists_as_axes_shapes_and_widths(tmp_path):
    text = operator(
        """
        a.assign(dl.sum(x, axis=axes))
        b.assign(dl.expand_dims(dl.flip(x, axes), axes).reshape(shape))
        widths = [(1, axis) if axis in axes else (0, 0) for axis in range(x.ndim)]
        c.assign(dl.pad(x, widths))
        d.assign(dl.max(x, axis=tuple(range(1, x.ndim)), keepdims=True))
        """,
        "x: dl.In[f32], a: dl.Out[f32], b: dl.Out[f32], c: dl.Out[f32], "
        "d: dl.Out[f32], axes: list[int], shape: list[int]",
    )
    op = load_text(tmp_path, text)
    for size, axes in [((4, 5, 6), [2, 0]), ((12, 3), []), ((6,), [0])]:
        x = np.arange(np.prod(size), dtype="f4").reshape(size)
        expected = (
            x.sum(tuple(axes)),
            np.flip(x, axes).reshape(2, -1),
            np.pad(x, [(1, a) if a in axes else (0, 0) for a in range(x.ndim)]),
            x.max(tuple(range(1, x.ndim)), keepdims=True),
        )
        for ours, theirs in zip(op(x, axes=axes, shape=[2, -1]), expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    for axes, shape, said in [
        ([0, -1], [6], "`axes` must name axes that the tensor has, none of them twice"),
        ([1], [6], "`axes` must name"),
        ([], [4, -1], "the size of `x`"),
        ([], [-1, -1], "the size of `x`"),
        ([], [1] * 8 + [6], "the size of `x`"),
    ]:
        with pytest.raises(dslc.ArgumentError, match=said):
            op(x, axes=axes, shape=shape)


def test_a_condition_on_the_parameters_decides_anything(tmp_path):
    """Each of these needs a kernel of its own for each outcome."""
    text = """
        @dl.function
        def bent(v, slope):
            if slope == 0:
                return v
            return dl.where(v < 0, v * slope, v)

        @dl.operator("Op")
        def op(x: dl.In[f32], y: dl.Out[f32], twice: bool, slope: float) -> None:
            source = x
            if x.ndim > 1 and not twice:
                source = dl.flip(x, 0)
            for tile in dl.tiles(y):
                v = source[tile]
                if twice:
                    v = v + v
                y[tile] = bent(v, slope / 2)
    """
    op = load_text(tmp_path, text)
    for x in (np.float32([-1, 2]), np.float32([[-1, 2], [3, -4]])):
        for twice, slope in [(False, 0), (False, 1), (True, 0), (True, 1)]:
            v = 2 * x if twice else x[::-1] if x.ndim > 1 else x
            expected = np.where((v < 0) & bool(slope), v / 2, v)
            np.testing.assert_array_equal(op(x, twice=twice, slope=slope), expected)


def test_loops_of_run_time_length_carry_arrays(tmp_path):
    body = """
        v, size = x, 1
        for _ in range(turns):
            v = dl.flip(v) - dl.max(v, axis=0, keepdims=True)
        while size < turns:
            v, size = dl.maximum(v, dl.flip(v, 0)) + size, size * 2
        y.assign(v)
    """
    op = load_text(tmp_path, operator(body, f"{UNARY}, turns: int"))
    x = numbers((70, 131))
    for turns in (0, 1, 5):
        for chip in (op, shrunk(op, 3, 24576)):
            np.testing.assert_array_equal(
                chip(x, turns=turns), by_numpy(body, x=x, turns=turns)
            )
    with pytest.raises(dslc.ArgumentError, match="a call has at most 2048 steps"):
        op(x, turns=3000)


LISTS = "x: dl.In[f32], y: dl.Out[f32], items: list[int]"


def test_a_list_made_in_a_tuple_has_one_name(tmp_path):
    body = """
        k, parts = 3, [1]
        for item in items:
            parts.append(item * k)
        y.assign(x * sum(parts))
    """
    op = load_text(tmp_path, operator(body, LISTS))
    np.testing.assert_array_equal(op(np.float32([1, 2]), items=[2, 5]), [22, 44])


MISTAKES = {
    "a list under two names": ("a = [1]\nb = a\na.append(2)", "the one name"),
    "two names, by a tuple": ("a = [1]\nk, b = 1, a\nb.append(2)", "the one name"),
    "a parameter changed": ("items[0] = 1", "list(theirs)"),
    "a name that only a turn sets": (
        "for k in items:\n    last = k\nz = last",
        "above the loop",
    ),
    "a number that becomes an array": (
        "total = 0\nfor k in items:\n    total = total + x",
        "start a total of arrays",
    ),
    "stores in a long loop": (
        "y.assign(x)\nfor k in range(items[0]):\n    y[k] = k",
        "go over a list, or carry an array",
    ),
    "a host loop in a tile loop": (
        "for t in dl.tiles(y):\n    for k in items:\n        y[t] = k",
        "above that loop",
    ),
    "axes of unknown number": ("y.assign(dl.moveaxis(x, items, items))", "axes[0]"),
    "too many cases": (
        "v = x + 0\nfor k in range(6):\n    if items[k]:\n        v *= x\ny.assign(v)",
        "over 32 kernels",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named(tmp_path, name):
    body, said = MISTAKES[name]
    assert said in str(refusal(tmp_path, operator(body, LISTS)))
