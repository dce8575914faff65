"""Following a help line gives a program that compiles and is right.

In a case, «mistake→remedy» marks what the help line tells the author to change.
"""

import re
import textwrap

import numpy as np
import pytest
from lowering_support import UNARY, load_text, operator, refusal

import dslc

EDIT = re.compile("«(.*?)→(.*?)»", re.DOTALL)
PARAMETERS = "x: dl.In[f32], i: dl.In[dl.int32], y: dl.Out[f32], " "n: int, which: int"
X = np.float32([[-2.5, 0, 1.5, 7], [3, -1, 0.25, 4]])
I = np.int32([[-7, 0, 9, 2**31 - 1], [5, -1, 6, -(2**31)]])  # noqa: E741

N = 3


def tiles(statement):
    return f"for t in dl.tiles(y):\n    {statement}"


def rows(statement):
    return f"for r in dl.rows(x):\n    {statement}"


def staged(copy_in="a[:] = x[t]", compute="b[:] = a * 2", copy_out="y[t] = b"):
    stages = {"copy_in": copy_in, "compute": compute, "copy_out": copy_out}
    body = (f"with dl.{stage}:\n        {text}" for stage, text in stages.items())
    return "a, b = dl.queue(f32), dl.queue(f32)\n" + tiles("\n    ".join(body))


def bits(array):
    return array.view(np.float32)


ROW_SUMS = X.sum(-1, keepdims=True)

# The program, words of its help line, and NumPy's value for the mended program.
CASES = [
    # Names
    ("y[...] = dl.«sqr→sqrt»(x * x)", "`sqrt`", abs(X)),
    ("y[...] = i.«astpye→astype»(f32)", "`astype`", I.astype("f4")),
    ("value = x; y[...] = «valeu→value»", "`value`", X),
    ("y[...] = dl.«fabs→abs»(x)", "dl.abs(x)", abs(X)),
    ("y[...] = dl.«mutliply→multiply»(x, x)", "`multiply`", X * X),
    ("y[...] = «x.clip(0)→dl.clip(x, 0)»", "dl.clip(x)", X.clip(0)),
    ("y[...] = x * «dl.size(x)→x.size»", "x.size", X * 8),
    (tiles("y[t] = «x[t].size→x.size»"), "x.size", 8),
    (tiles("y[t] = «dl.zeros_like(x[t])→0»"), "y[tile] = 0", 0),
    (rows("y[r] = «x[r].sum()→dl.sum(x[r])»"), "dl.sum(x)", ROW_SUMS),
    (rows("y[r] = «sum→dl.sum»(x[r])"), "dl.sum", ROW_SUMS),
    ("y[...] = «math→dl».sqrt(x * x)", "dl.sqrt", abs(X)),
    ("«assert n > 0→dl.require(n > 0)»\ny[...] = x", "dl.require", X),
    # Types
    ("y[...] = x + i«→.astype(dl.float32)»", ".astype(dl.float32)", X + I.astype("f4")),
    ("y[...] = (x > 0)«→.astype(dl.float32)»", ".astype(dl.float32)", X > 0),
    ("y[...] = (i «/→//» 2).view(f32)", "`//`", bits(I // 2)),
    (
        "y[...] = i«→.astype(dl.float32)» * 0.5",
        ".astype(dl.float32)",
        I / np.float32(2),
    ),
    (
        "y[...] = «x & 1→(x.view(dl.int32) & 1).view(f32)»",
        ".view(dl.int32)",
        bits(X.view("i4") & 1),
    ),
    ("y[...] = dl.where(«x→x != 0», x, 9)", "x != 0", np.where(X, X, 9)),
    ("y[...] = «x if x > 0 else 0→dl.where(x > 0, x, 0)»", "dl.where", X.clip(0)),
    (
        "y[...] = dl.where(«x > 0 and x < 4→(x > 0) & (x < 4)», x, 0)",
        "& | ~",
        X * ((X > 0) & (X < 4)) + 0,
    ),
    ("y[...] = x * («n or 1→n if n != 0 else 1»)", "a if c else b", X * N),
    ("y[...] = «float(i)→i.astype(f32)»", ".astype", I.astype("f4")),
    ("y[...] = «dl.complex(x, 1)→dl.real(dl.complex(x, 1))».astype(f32)", "dl.real", X),
    ("y[...] = dl.«max(dl.float32(1))→maximum(x, 1)»", "dl.maximum", X.clip(1)),
    ("y[...] = x * («n / 2 | 0→int(n / 2) | 0»)", "int(...)", X),
    ("y[...] = (x > 0)«→.astype(f32)» * x", ".astype(dl.float32)", (X > 0) * X),
    ("y[...] = i«→.astype(f32)» + x", ".astype(dl.float32)", I.astype("f4") + X),
    (
        "y[...] = (x«→.astype(dl.int32)» << 1).astype(f32)",
        ".astype(dl.int32)",
        X.astype("i4") << 1,
    ),
    (
        "y[...] = (x.astype(dl.float16)«→.view(dl.int16)» & 0x7C00).astype(f32)",
        ".view(dl.int16)",
        X.astype("f2").view("i2") & 0x7C00,
    ),
    (
        "y[...] = x«→.astype(dl.int64)».astype(dl.int32, wrap=True).view(f32)",
        ".astype(dl.int64)",
        bits(X.astype("i4")),
    ),
    (
        "y[...] = ((i | 1)«→.astype(f32)» ** -1 * 0).astype(f32)",
        ".astype(dl.float32)",
        (I | 1) * 0.0,
    ),
    ("y[...] = dl.«finfo→iinfo»(dl.int8).max", "dl.iinfo", 127),
    ("y[...] = dl.«iinfo→finfo»(dl.float16).max", "dl.finfo", 65504),
    ("y[...] = 1 if n in «3→(3, 4)» else 2", "in (a, b)", 1),
    ("y[...] = 1 if n «is→==» which else 2", "`==`", 2),
    ("y[...] = x.astype(«float→dl.float32»)", "dl.float32", X),
    # What a chip lacks
    (
        "y[...] = (x.astype(dl.float64)«→.astype(f32)» * 2).astype(f32)",
        "`.astype(dl.float32)` rounds",
        X * 2,
    ),
    # Loops and views
    (tiles("y[t] = x«→[t]» * 2"), "x[tile]", X * 2),
    (
        "«for t in range(x.size)→for t in dl.tiles(y)»:\n    y[t] = x[t]",
        "dl.tiles(y)",
        X,
    ),
    (rows("y[«:→r»] = x[r]"), "y[row]", X),
    ("for t in dl.«tiles→rows»(x):\n    y[t] = dl.sum(x[t])", "dl.rows", ROW_SUMS),
    (rows("y[r] = dl.sum(x[r]«, axis=-1→»)"), "the last axis", ROW_SUMS),
    (
        "k = 1\nwhile k < n:\n    k += k\n"
        + tiles("«if k > 0: y[t] = x[t]→y[t] = dl.where(k > 0, x[t], 0)»"),
        "dl.where",
        X,
    ),
    (
        "k = 1\n" + tiles("«k = k + x[t]; y[t] = k→v = k + x[t]; y[t] = v»"),
        "a name of its own",
        X + 1,
    ),
    (
        "«total = 0.0\nfor r in dl.rows(x):\n    total += dl.sum(x[r])\n"
        "    y[r] = total→y[...] = dl.sum(x)»",
        "dl.sum with no loop",
        X.sum(),
    ),
    (
        "«size = y.size; y.shape = x.shape→"
        "y.shape = x.shape; size = y.size»\ny[...] = size",
        "before its first use",
        8,
    ),
    ("y.shape = «2 * 4→(2, 4)»\ny[...] = x", "a tuple of ints", X),
    (
        "y.shape = (4,)\n"
        + tiles("y[t] = dl.gather_mask(x«→.reshape(-1, 2)»[t], dl.ODD)"),
        "x.reshape(-1, k)[tile]",
        X.ravel()[1::2],
    ),
    ("«x.shape = (8,); y[...] = x→y[...] = x.reshape(8)»", ".reshape", X),
    # Stages
    (staged("a[:] = x[t]« + 1→»", "b[:] = a«→ + 1»"), "dl.compute", X + 1),
    (
        staged(compute="b[:] = a«→ + 1»", copy_out="y[t] = b« + 1→»"),
        "dl.compute",
        X + 1,
    ),
    (staged("«pass→a[:] = x[t]»"), "[:] = ...", X * 2),
    (staged(copy_out="y[t] = «a→b»"), "copy it out", X * 2),
    (staged("a[«0→:»] = x[t]"), "[:]", X * 2),
]


@pytest.mark.parametrize(("marked", "words"), [case[:2] for case in CASES])
def test_the_help_gives_the_remedy(tmp_path, marked, words):
    failure = refusal(tmp_path, operator(EDIT.sub(r"\1", marked), PARAMETERS))
    assert words in failure.help


def test_the_remedies_are_right(tmp_path, soc):
    body = "".join(
        f"if which == {at}:\n"
        + textwrap.indent(EDIT.sub(r"\2", case[0]) + "\nreturn\n", "    ")
        for at, case in enumerate(CASES)
    )
    op = load_text(tmp_path, operator(body, PARAMETERS), soc)
    for at, (marked, _, expected) in enumerate(CASES):
        found = op(X, I, n=N, which=at)
        wanted = np.broadcast_to(expected, found.shape).astype(np.float32)
        np.testing.assert_array_equal(found.view("i4"), wanted.view("i4"), marked)


@pytest.mark.parametrize(
    ("marked", "parameters", "words", "expected"),
    [
        ("«x→x[...]» += 1", "x: dl.InOut[f32]", "x[...] += ...", X + 1),
        (
            "x[...] = -x; y[...] = 0",
            "x: dl.«In→InOut»[f32], y: dl.Out[f32]",
            "dl.InOut",
            -X,
        ),
        ("x[...] = x * 2", "x: dl.«Out→InOut»[f32]", "dl.InOut", X * 2),
        ("«x[...]→x[:8]» = 1", "x: dl.InOut[f32]", "x[:n]", X**0),
    ],
)
def test_remedies_that_write_in_place(tmp_path, marked, parameters, words, expected):
    kind = 'routine("aclblasOp")' if "[:n]" in words else 'operator("Op")'
    text = operator(marked, parameters, kind)
    assert words in refusal(tmp_path, EDIT.sub(r"\1", text)).help
    x = X.copy()
    load_text(tmp_path / "mended", EDIT.sub(r"\2", text))(x)
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize(
    "use",
    [
        *(f"dl.{name}(x)" for name in ("cbrt", "median", "diff", "exp2", "print")),
        "x.diagonal()",
    ],
)
def test_a_name_that_the_language_lacks_is_not_taken_for_another(tmp_path, use):
    failure = refusal(tmp_path, operator(f"y[...] = {use}"))
    assert failure.code == "E101" and failure.help.startswith("the language lacks")


def test_a_failed_requirement_says_which_side_failed(tmp_path):
    body = """
    dl.require(
        a > 0
        and (x.ndim == 2 and x.shape[1] == a)
        and (b < 0 or b > 9)
    )
    dl.require(a < 5 and b != 77, "the author's words")
    y[...] = x
    """
    op = load_text(tmp_path, operator(body, UNARY + ", a: int, b: int"))
    for x, a, b, said in [
        (X, 0, -1, "13: requires a > 0"),
        (X[0], 4, -1, "14: requires x.ndim == 2"),
        (X, 3, -1, "14: requires x.shape[1] == a"),
        (X, 4, 5, "15: requires (b < 0 or b > 9)"),
        (X, 4, 77, "17: the author's words"),
    ]:
        with pytest.raises(dslc.ArgumentError) as caught:
            op(x, a=a, b=b)
        assert str(caught.value).endswith(f"op.py:{said}")
    np.testing.assert_array_equal(op(X, a=4, b=-1), X)
