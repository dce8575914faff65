"""Programs that are easy to compile wrongly give NumPy's value, or are refused."""

import ctypes
import math
import platform
import re
import subprocess
import textwrap

import ml_dtypes
import numpy as np
import pytest
from lowering_support import UNARY, compile_file, load_text, operator, refusal, save

import dslc
from support import A2, SOCS
from support.data import assert_same_bits, random_bits
from support.operators import load, write

HALVES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}


def branches(*bodies):
    """The body of one operator for many cases, since a build costs more than a call."""
    return "".join(
        f"if which == {at}:\n" + textwrap.indent(f"{body}\nreturn\n", "    ")
        for at, body in enumerate(bodies)
    )


def floats(*shape):
    return -1 - np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def tiles(*statements, over="a"):
    return "\n    ".join([f"for t in dl.tiles({over}):", *statements])


def rows(*statements, over="a"):
    return "\n    ".join([f"for r in dl.rows({over}):", *statements])


# Views that meet

VIEWS = ["a.reshape(-1)", "a[0:]", "dl.strided(a, a.size, 1)"]
MEETINGS = [
    (
        "v = a.view(dl.int32)\n" + tiles("v[t] = v[t] & 0x7FFFFFFF", "y[t] = a[t]"),
        lambda a: (-a, -a),
    ),
    *(
        (f"v = {view}\n" + tiles("v[t] = -v[t]", "y[t] = a[t]"), lambda a: (-a, -a))
        for view in VIEWS
    ),
    (rows("a[0:][r] = -a[r]", "y[r] = a[r]"), lambda a: (-a, -a)),
    ("a[0:] = -a\ny[...] = a", lambda a: (-a, -a)),
    (
        tiles("y.reshape(-1)[t] = a[t] + 1", "y[t] = a[t] + 2"),
        lambda a: (a, a + 2),
    ),
    (
        tiles("a[t] = 1", "a[0:][t] = 2", "y[t] = a[t]"),
        lambda a: (a * 0 + 2, a * 0 + 2),
    ),
]
APART = [
    (tiles("y[t] = a[t]", "a[0:][t] = -a[t]"), lambda a: (-a, a)),
    (tiles("a[t] = -a[t]", "y[t] = a[t]"), lambda a: (-a, -a)),
    (
        "a[:2] = -a[:2]\ny[:2] = a[2:]\ny[2:] = 0",
        lambda a: (a * [-1, -1, 1, 1], [*a[2:], 0, 0]),
    ),
]


def test_views_that_meet_keep_their_order(tmp_path, soc):
    cases = MEETINGS + APART
    body = branches(*(text for text, _ in cases))
    parameters = "a: dl.InOut[f32], y: dl.Out[f32], which: int"
    op = load_text(tmp_path, operator(body, parameters), soc)
    for which, (text, expected) in enumerate(cases):
        results = op(floats(4), which=which)
        np.testing.assert_array_equal(results, expected(floats(4)), text)


def in_order_or_refused(call, expected, names):
    try:
        results = call()
    except dslc.ArgumentError as failure:
        assert all(f"`{name}`" in str(failure) for name in names)
    else:
        np.testing.assert_array_equal(results, expected)


def test_one_array_passed_twice(tmp_path, soc):
    body = branches(
        "a[...] = -a\ny[...] = b",
        "y[...] = a + 1\na[...] = b",
        "a[...] = a + 1\nb[...] = b + a\ny[...] = 0",
        "a[...] = 1\nb[...] = 2\ny[...] = 0",
        "y[...] = b\na[...] = a * b",
    )
    parameters = "a: dl.InOut[f32], b: dl.InOut[f32], y: dl.Out[f32], which: int"
    op = load_text(tmp_path, operator(body, parameters), soc)
    x = floats(3)
    for which, expected in [
        (0, (-x, -x, -x)),
        (2, (2 * x + 2, 2 * x + 2, 0 * x)),
        (3, (0 * x + 2, 0 * x + 2, 0 * x)),
    ]:
        a = x.copy()
        in_order_or_refused(lambda a=a, n=which: op(a, a, which=n), expected, "ab")
    a, b = x.copy(), 2 * x
    in_order_or_refused(lambda: op(a, b, which=1, out=b), [x + 1] * 3, "yb")
    a = x.copy()
    np.testing.assert_array_equal(op(a, a, which=4), (x * x, x * x, x))


def test_ordinary_calls_in_place_stay_legal(soc):
    x = floats(5)
    load("sswap", soc)(5, x, 1, x, 1)
    assert_same_bits(x, floats(5))
    load("saxpy", soc)(5, 2.0, x, 1, x, 1)
    assert_same_bits(x, 3 * floats(5))


# Names


@pytest.mark.parametrize(
    ("before", "loop", "turn"),
    [
        ("total = 0.0", "rows", "«total» = total + dl.sum(x[i]); y[i] = total"),
        ("n = 0", "tiles", "y[i] = x[i] + n; «n» += 1"),
        ("pass", "tiles", "«k» = k * 2; y[i] = x[i] + k"),
        ("a, b = 1, 2", "tiles", "y[i] = x[i] + a; «a», b = 2, 1"),
        ("v = x", "rows", "y[i] = v[i]; «v» = x[0]"),
        ("n = 0", "tiles", "y[i] = x[i] + n\n    for «n» in (1, 2): pass"),
    ],
)
def test_a_name_is_not_carried_from_turn_to_turn(tmp_path, before, loop, turn):
    marked = operator(
        f"{before}\nfor i in dl.{loop}(x):\n    {turn}", UNARY + ", k: float"
    )
    failure = refusal(tmp_path, marked.replace("«", "").replace("»", ""))
    (line,) = (line for line in marked.splitlines() if "«" in line)
    assert [found.code for found in failure.diagnostics] == ["E108"]
    assert failure.column == line.index("«") + 1 and "carried" in failure.message


def test_a_name_does_not_depend_on_whether_a_loop_had_a_turn(tmp_path):
    body = "seen = False\n" + tiles("seen = True", "y[t] = x[t]", over="x")
    assert refusal(tmp_path, operator(body + "\ndl.require(seen)")).code == "E108"


def test_a_name_may_be_assigned_again_within_a_turn(tmp_path):
    turn = "v = x[t]", "n = 2", "v += n", "for n in (3, 4): v = v * n", "y[t] = v"
    op = load_text(tmp_path, operator("v = n = 9\n" + tiles(*turn, over="x")))
    assert_same_bits(op(floats(3)), (floats(3) + 2) * 12)


# Shapes

PAIRINGS = [
    "y.shape = a.shape\n" + tiles("y[t] = a[t] + b[t]"),
    "y.shape = a.shape\n" + rows("y[r] = a[r] + b[r]"),
    "y.shape = (a.size,)\ny[...] = a + b",
    "y.shape = b.shape\ny[...] = a",
    "y.shape = a.shape\ny[...] = a / dl.sum(a * b)",
    "y.shape = a.shape\n" + rows("y[r] = a[r] + b[:]"),
    "y.shape = a.shape\n" + rows("y[r] = a[r] + b[r, 0]"),
    "y.shape = a.shape[-1:] + a.shape[:-1]\na[...] = b\ny[...] = b",
]


def test_operands_pair_up_as_in_numpy(tmp_path, soc):
    parameters = "a: dl.InOut[f32], b: dl.In[f32], y: dl.Out[f32], which: int"
    body = branches(*PAIRINGS) + "y.shape = ()\n" + tiles("a[t] += b[t]")
    op = load_text(tmp_path, operator(body, parameters), soc)
    add_into = len(PAIRINGS)
    for which, first, second in [
        *((n, (2, 3), (3, 2)) for n in (add_into, 0, 2, 4)),
        *((n, (4, 1), (1, 4)) for n in (add_into, 0, 2)),
        (add_into, (6,), (2, 3)),
        (1, (2, 3, 4), (3, 2, 4)),
        (1, (2, 1, 4), (1, 2, 4)),
        (5, (4, 4), (4, 1)),
        (5, (3, 4), (2, 2)),
        (6, (2, 3, 4), (3, 2)),
        (6, (2, 3, 4), (3, 2, 1)),
        (7, (3, 2), (2,)),
    ]:
        with pytest.raises(dslc.ArgumentError, match="broadcast") as caught:
            op(floats(*first), floats(*second), which=which)
        assert f"`b` has shape {second}" in str(caught.value)
        assert which in range(5, 8) or f"`a` has shape {first}" in str(caught.value)
    for which, first, second, expected in [
        (0, (2, 3), (1, 2, 3), lambda a, b: a + b[0]),
        (0, (2, 3), (2, 1), np.add),
        (0, (0, 3), (3,), np.add),
        (1, (2, 3, 4), (3, 1), np.add),
        (2, (2, 3), (2, 3), lambda a, b: (a + b).ravel()),
        (2, (2, 3), (), lambda a, b: (a + b).ravel()),
        (3, (2, 3), (3, 2), lambda a, b: a.reshape(b.shape)),
        (4, (4, 1), (1, 4), lambda a, b: a / (a * b).sum()),
        (5, (3, 4), (1, 4), np.add),
        *(
            (6, (2, 3, 4), shape, lambda a, b: a + b.reshape(2, 3, 1))
            for shape in [(2, 3), (2, 3, 1), (6,), (6, 1)]
        ),
    ]:
        a, b = floats(*first), np.asarray(floats(*second))
        assert_same_bits(op(a, b, which=which)[1], expected(a, b))


# 16 bits


@pytest.mark.parametrize("name", HALVES)
def test_explicit_16_bit_casts_and_constants_round(tmp_path, name, soc):
    half = HALVES[name]
    cases = {
        "(h * h).astype(H)": lambda h: h * h,
        "H(h * 3)": lambda h: h * half(3),
        "(h * h).astype(H, rounded=False).astype(H)": lambda h: h * h,
        "h - h + H(0.1)": lambda h: h - h + half(0.1),
        "H(0.1)": lambda h: half(0.1),
        "H(k)": lambda h: half(0.1),
        "k.astype(H)": lambda h: half(0.1),
        "H(dl.where(h > 2, 0.1, 0.3))": lambda h: np.where(h > 2, half(0.1), half(0.3)),
        "h == H(0.1)": lambda h: h == half(0.1),
        "h - h + dl.where(h > 0, k, 0.3)": lambda h: np.float32(0.1),
    }
    body = f"H = dl.{name}\n"
    body += branches(*(f"y[...] = ({each}).astype(f32)" for each in cases))
    parameters = f"h: dl.In[dl.{name}], y: dl.Out[f32], k: float, which: int"
    op = load_text(tmp_path, operator(body, parameters), soc)
    forms = [op, load(write(tmp_path / "staged.py", op.program.staged()), soc)]
    h = np.array([5000, 0.1, 1.01, 77.7], half)
    for form in forms[: 2 if soc == A2 else 1]:
        for which, expected in enumerate(cases.values()):
            with np.errstate(over="ignore"):
                wanted = np.full(h.shape, expected(h)).astype(np.float32)
            assert_same_bits(form(h, k=0.1, which=which), wanted)


def test_explicit_complex32_rounds(tmp_path):
    body = """
    product = (z * 3).astype(dl.complex32).astype(dl.complex64)
    y[...] = product + dl.complex32(0.1 + 0.3j).astype(dl.complex64)
    """
    parameters = "h: dl.In[dl.float16], y: dl.Out[dl.complex64]"
    text = operator("z = dl.complex(h, h)" + textwrap.dedent(body), parameters)
    h = np.float16([1.001, 77.7])
    parts = [(h * 3).astype("f4") + np.float16(c).astype("f4") for c in (0.1, 0.3)]
    np.testing.assert_array_equal(
        load_text(tmp_path, text)(h), parts[0] + 1j * parts[1]
    )


@pytest.mark.parametrize(
    ("condition", "warned"),
    [
        ("x == 0.2", True),
        ("2049 < x", True),
        ("x * x >= 70000.0", True),
        ("x == 0.25", False),
        ("x < dl.inf", False),
        ("x == x.dtype(0.2)", False),
        ("x.astype(f32) == 0.2", False),
        ("dl.erf(x) > 0", False),
    ],
)
def test_a_comparison_with_a_constant_that_16_bits_lack(
    tmp_path, caplog, condition, warned
):
    text = operator(f"y[...] = {condition}", "x: dl.In[F], y: dl.Out[dl.bool]")
    for soc in SOCS:
        compile_file(save(tmp_path, text), soc)
    assert len(caplog.records) == warned
    assert not warned or "op.py:12:14: warning: float16 cannot hold" in caplog.text


# The host's integers

INTEGERS = [
    "a + b", "a - b", "a * b", "-a", "abs(a)", "a // b", "a << (b & 63)", "a**3",
    "a * b // b", "math.prod((a, b, 2))", "x.size * a", "(a * a if b < 0 else 1) + 1",
    "max(a, 0) + 1", "math.prod(x.shape + (a,))",
]  # fmt: skip
EDGES = (-(2**63), -(2**32), -1, 1, 3, 2**31, 2**62, 2**63 - 1)


class Checked(int):
    """An integer whose arithmetic raises OverflowError past 64 bits."""

    def __new__(cls, value):
        return super().__new__(cls, np.int64(int(value)))


for _name in ("add", "sub", "mul", "rmul", "neg", "abs", "floordiv", "lshift", "pow"):
    _method = getattr(int, f"__{_name}__")
    setattr(Checked, f"__{_name}__", lambda *a, f=_method: Checked(f(*a)))


def test_host_integers_are_pythons_or_refused(tmp_path, soc):
    body = branches(
        *(f"y[()] = {each}" for each in INTEGERS),
        "y[()] = int(k)",
        "y.shape = (a * b + 2,)\ny[...] = 1",
    )
    parameters = "x: dl.In[f32], y: dl.Out[dl.int64], which: int, a: int, b: int"
    op = load_text(tmp_path, operator(body, parameters + ", k: float = 0.0"), soc)
    x = floats(2)
    for which, expression in enumerate(INTEGERS):
        for a, b in ((a, b) for a in EDGES for b in EDGES):
            names = {"a": Checked(a), "b": Checked(b), "x": x, "math": math}
            try:
                expected = eval(expression, names)
            except OverflowError:
                with pytest.raises(dslc.ArgumentError, match="fit in 64 bits"):
                    op(x, which=which, a=a, b=b)
            else:
                assert op(x, which=which, a=a, b=b) == expected, (expression, a, b)
    converts = {"which": len(INTEGERS), "a": 0, "b": 0}
    for k in (math.nan, math.inf, 2.0**63, -1e19):
        with pytest.raises(dslc.ArgumentError, match="finite number"):
            op(x, k=k, **converts)
    for k in (-(2.0**63), -2.9, 2.0**63 - 1024):
        assert op(x, k=k, **converts) == int(k)
    with pytest.raises(dslc.ArgumentError, match="fit in 64 bits"):
        op(x, which=len(INTEGERS) + 1, a=2**32, b=2**32)


def test_an_index_into_a_pointer_does_not_wrap(tmp_path):
    parameters = "a: dl.int64, b: dl.int64, x: dl.InOut[f32]"
    op = load_text(tmp_path, operator("x[a:b] = 0", parameters, 'routine("aclblasOp")'))
    for a, b in [(2**62, 2**62 + 1), (2**63 - 1, -(2**63))]:
        with pytest.raises(dslc.ArgumentError):
            op(a, b, floats(4))


# The chips


def test_bits_of_int64(tmp_path, soc):
    cases = ["a & 255", "-(2**40) | a", "a ^ k", "~a", "a & b | ~b ^ a", "a % 8"]
    body = branches(*(f"y[...] = {each}" for each in cases))
    parameters = "a: dl.In[L], b: dl.In[L], y: dl.Out[L], k: int, which: int"
    op = load_text(tmp_path, "L = dl.int64\n" + operator(body, parameters), soc)
    a, b = random_bits((2, 9001), np.int64)
    k = -(2**50) + 12345
    for which, expression in enumerate(cases):
        expected = eval(expression, {"a": a, "b": b, "k": k})
        assert_same_bits(op(a, b, k=k, which=which), expected)


@pytest.mark.parametrize("name", ["sdot", "sasum", "snrm2"])
def test_an_empty_vector_raises_no_flag_in_the_caller(name, soc):
    """The plan runs the host code on this thread, as a call from C does."""
    faults = {"x86_64": 0x01 | 0x04, "aarch64": 0x01 | 0x02}[platform.machine()]
    libm = ctypes.CDLL("libm.so.6")  # for FE_INVALID and FE_DIVBYZERO
    op, x = load(name, soc), floats(1)
    arguments = (0, *[x, 1] * (2 if name == "sdot" else 1), floats(1))
    libm.feclearexcept(faults)
    assert op.plan(*arguments)
    assert libm.fetestexcept(faults) == 0


@pytest.mark.parametrize(
    ("flags", "gap"),
    [
        ([], "uint32_t"),
        (["-D__NPU_ARCH__=2201"], "uint32_t"),
        (["-D__NPU_ARCH__=3510"], "int64_t"),
    ],
)
def test_a_gap_has_the_type_of_the_vendors_field(flags, gap):
    """DataCopyExtParams has 64-bit gaps on the 950 alone, and not in the host pass."""
    (header,) = (t for t in compile_file("ccopy").files.values() if "using Gap" in t)
    text = re.sub(r"#(include|pragma).*", "", header)
    command = ["c++", "-E", "-xc++", *flags, "-"]
    seen = subprocess.check_output(command, input=text, text=True)
    assert re.findall(r"using Gap = (\w+)", seen) == [gap]
