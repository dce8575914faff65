"""Lists of tensors: one launch, right for any lengths, and balanced over the cores."""

import numpy as np
import pytest
from lowering_support import HERE, load_text, operator, refusal

import dslc
from support import A2, A950
from support.operators import load, shrunk

SHAPES = [(3, 5), (0,), (70001,), (), (2, 0, 3), (129, 67), (1,)]


def op(name, soc=A2):
    return load(f"{HERE / 'parameter_operators.py'}:{name}", soc)


def arrays(shapes, seed=0, dtype="f4"):
    generator = np.random.default_rng(seed)
    return [np.asarray(generator.integers(-9, 9, shape), dtype) for shape in shapes]


def assert_same(got, expected):
    assert isinstance(got, list) and len(got) == len(expected)
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_array_equal(ours, np.asarray(theirs), strict=True)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("shapes", [SHAPES, [], [(0,)], [(n,) for n in range(256)]])
def test_a_list_is_one_launch(soc, shapes):
    xs, ends = arrays(shapes), arrays(shapes, 1)
    weights = [0.25 * (n % 5) for n in range(len(shapes))]
    expected = [
        x + np.float32(w) * (e - x) for x, e, w in zip(xs, ends, weights, strict=True)
    ]
    for chip in (op("foreach_lerp", soc), shrunk(op("foreach_lerp", soc), 3, 16384)):
        assert_same(chip(xs, ends, weights=weights), expected)
        assert len(chip.plan(xs, ends, weights=weights)) == any(x.size for x in xs)


@pytest.mark.parametrize("soc", [A2, A950])
def test_steps_that_reduce_and_hand_a_total_on(soc):
    xs = [x + 20 for x in arrays(SHAPES)]
    for chip in (op("foreach_unit", soc), shrunk(op("foreach_unit", soc), 5, 24576)):
        ys, total = chip(xs)
        assert total == sum(x.sum(dtype="f8") for x in xs)
        for x, y in zip(xs, ys, strict=True):
            np.testing.assert_allclose(y, x / np.linalg.norm(x.astype("f8")), rtol=1e-5)


def test_the_operator_decides_the_length_of_its_outputs():
    (x,) = arrays([(30, 500, 7)], dtype="f2")
    expected = np.split(x, [3, 3, 400], 1)[:-1]
    assert_same(op("cut")(x, sizes=[3, 0, 397], axis=1), expected)
    out = [np.empty_like(each) for each in expected]
    assert op("cut")(x, sizes=[3, 0, 397], axis=1, out=tuple(out))[2] is out[2]
    assert_same(out, expected)


def test_lists_are_updated_in_place():
    xs = arrays(SHAPES)
    tripled = [3 * x for x in xs]
    op("foreach_scale")(xs, 3)
    assert_same(xs, tripled)
    zeros = [np.zeros_like(x) for x in xs]
    op("foreach_lerp")(xs, zeros, weights=[0.5] * len(xs), out=xs)
    assert_same(xs, [x / 2 for x in tripled])


@pytest.mark.parametrize(
    "sizes",
    [
        [1 << 16] * 64,
        [(1 << 22) // 3] * 3,
        [1 << 21] + [1 << 14] * 128,
        [0, 1 << 22, 0, 5],
    ],
    ids=["many", "three", "one large", "empty"],
)
def test_the_work_of_all_tensors_is_balanced(sizes):
    """In modelled time, beside one tensor that has all of their elements."""

    def time(sizes):
        xs, ends = ([np.zeros(size, "f4") for size in sizes] for _ in range(2))
        profile = op("foreach_lerp").profile(xs, ends, weights=[1] * len(sizes))
        return profile.cold().microseconds

    assert time(sizes) < 1.5 * time([sum(sizes)])


A, B, C = arrays([(4,)] * 3)
REFUSALS = {
    "`xs` and `ends` must have the same length": ([A, B], [A], [1, 1], None),
    "`xs` and `weights` must have the same length": ([A], [A], [1, 1], None),
    "`ys` has length 2, but must have 1": ([A], [A], [1], [B, C]),
    r"`ys\[0\]` has shape \(3,\), but must be \(4,\)": ([A], [A], [1], [B[:3]]),
    "`xs` has 257 items": ([A] * 257, [A] * 257, [1], None),
    "`xs` must be a list of arrays, not ndarray": (A, [A], [1], None),
    r"`ends\[1\]` must be a NumPy": ([A, A], [A, None], [1, 1], None),
    r"`xs\[0\]` is float32 and `xs\[1\]` is float16": (
        [A, A.astype("f2")],
        [],
        [],
        None,
    ),
    "`xs` and `ys` overlap|`ys` and `xs` overlap": ([A, B], [C, C], [1, 1], [B, A]),
    "`ys` and `ys` overlap": ([A, A], [A, A], [1, 1], [B, B]),
}


@pytest.mark.parametrize("said", REFUSALS)
def test_a_refusal_names_the_list_and_writes_nothing(said):
    xs, ends, weights, out = REFUSALS[said]
    with pytest.raises(dslc.ArgumentError, match=said):
        op("foreach_lerp")(xs, ends, weights=weights, out=out)
    assert_same([A, B, C], arrays([(4,)] * 3))


def test_statements_over_a_list_take_effect_in_order(tmp_path):
    text = operator(
        """
        joined.assign(dl.concatenate(xs, axis))
        last.assign(xs[0])
        for x in xs[1:]:
            last[...] = last * 2 - x
        a, b = xs[0] + 0, dl.flip(xs[-1])
        for x in reversed(xs):
            a, b = dl.flip(b), a + x
        ys.assign([x + a * b for x in xs])
        for i in range(1, len(ys)):
            ys[i][0] = i
        """,
        "xs: list[dl.In[f32]], joined: dl.Out[f32], last: dl.Out[f32], "
        "ys: list[dl.Out[f32]], axis: int",
    )
    built = load_text(tmp_path, text)
    for count, axis in [(1, 0), (4, 1)]:
        xs = arrays([(40, 333)] * count)
        last, a, b = xs[0], xs[0], np.flip(xs[-1])
        for x in xs[1:]:
            last = last * 2 - x
        for x in reversed(xs):
            a, b = np.flip(b), a + x
        ys = [x + a * b for x in xs]
        for i in range(1, count):
            ys[i][0] = i
        for chip in (built, shrunk(built, 3, 24576)):
            *single, listed = chip(xs, axis=axis)
            assert_same(single + listed, [np.concatenate(xs, axis), last, *ys])
    with pytest.raises(dslc.ArgumentError, match="`xs` must not be empty"):
        built([], axis=0)


def test_an_empty_list_takes_the_other_way(tmp_path):
    text = operator(
        """
        for x in xs:
            if x.shape != w.shape:
                y.assign(x)
                return
        y.assign(sum(xs, w) + (max(xs) if xs else w))
        """,
        "xs: list[dl.In[f32]], w: dl.In[f32], y: dl.Out[f32]",
    )
    built, (w, a, b, odd) = load_text(tmp_path, text), arrays([(9,)] * 3 + [(2,)])
    got = [built(xs, w) for xs in ([], [a, b], [a, odd])]
    assert_same(got, [2 * w, w + a + b + np.maximum(a, b), odd])


LISTS = "xs: list[dl.InOut[f32]], ys: list[dl.Out[f32]]"
MISTAKES = {
    "a load that a later step would change": (
        "first = xs[0] + 1\nfor x, y in zip(xs, ys):\n"
        "    x[...] = 0\n    y.assign(first)",
        "used by another launch",
    ),
    "a comprehension over what is written": (
        "ys.assign([x * 2 for x in xs])",
        "`for` loop",
    ),
    "a tensor replaced": ("ys[0] = xs[0]", "ys[i].assign"),
    "a length set late": ("ys[0].assign(xs[0])\nys.length = 1", "before its first use"),
    "a list as an array": ("ys[0].assign(xs * 2)", "sequence"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named(tmp_path, name):
    body, said = MISTAKES[name]
    assert said in str(refusal(tmp_path, operator(body, LISTS)))
