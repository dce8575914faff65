"""The meaning of the language's forms, against NumPy and Python."""

import math
import textwrap

import ml_dtypes
import numpy as np
import pytest
from lowering_support import UNARY, load_text, operator, sample

import dslc
from support.data import assert_same_bits, random_bits
from support.operators import load, shrunk, write

HALVES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
PATTERNS = """
@dl.kernel
def pick(x: dl.In[T], y: dl.Out[T], pattern: int, k: int) -> None:
    groups = dl.queue(T)
    kept = dl.queue(T, buffers=1)
    for tile in dl.tiles(y):
        with dl.copy_in:
            groups[:] = x.reshape(-1, k)[tile]
        with dl.compute:
            kept[:] = dl.gather_mask(groups, pattern)
        with dl.copy_out:
            y[tile] = kept


@dl.operator("Op")
def op(x: dl.In[T], y: dl.Out[T], pattern: int) -> None:
    y.shape = (x.size // (2 if pattern < 3 else 4 if pattern < 7 else 1),)
    for each, k in ((1, 2), (2, 2), (3, 4), (4, 4), (5, 4), (6, 4), (dl.ALL, 1)):
        if pattern == each:
            pick(x, y, each, k)
            return
    dl.require(False, "no such pattern")
"""


def test_all_seven_patterns(tmp_path, soc):
    text = 'T = TypeVar("T", dl.int8, dl.float16, dl.float32)\n' + PATTERNS
    op = load_text(tmp_path, text, soc, cores=3, ub_bytes=16384)
    picks = [(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1)]
    for dtype in (np.int8, np.float16, np.float32):
        for n in (4, 4 * 129, 4 * 5003):
            x = random_bits(n, dtype)
            for pattern, (first, step) in enumerate(picks, 1):
                assert_same_bits(op(x, pattern=pattern), x[first::step].copy())
    with pytest.raises(dslc.ArgumentError, match="no such pattern"):
        op(x, pattern=8)
    with pytest.raises(dslc.ArgumentError, match="size of `x`"):
        op(x[:7], pattern=3)


HOST_EXPRESSIONS = [
    "a // b", "a % b", "-a // 3", "a * b - (a - b)", "a - (b - 1) * 2", "a << 3 >> 1",
    "(a & b) + (a | b) - (a ^ b)", "~a", "min(a, b, 2)", "max(abs(a), b)", "a**2",
    "int(a / b)", "a if a > b else b", "-5 <= a < b", "a == 1 or b < 0 and a != 0",
    "not a", "(a > 0) + (b > 0)", "a in (1, 2, b)", "int(math.sqrt(16)) - a",
    "1000 >> (a & 31) + 32", "(70000 if a > 0 else 3) * 70000", "(1 if a else 2) >> 32",
]  # fmt: skip


def test_host_arithmetic_is_pythons(tmp_path):
    body = "".join(
        f"{'elif' if at else 'if'} which == {at}:\n    result = int({expression})\n"
        for at, expression in enumerate(HOST_EXPRESSIONS)
    )
    body += "else:\n    result = 0\ny[()] = result"
    op = load_text(
        tmp_path, operator(body, "y: dl.Out[dl.int64], which: int, a: int, b: int")
    )
    for which, expression in enumerate(HOST_EXPRESSIONS):
        for a, b in [(7, 2), (-7, 2), (7, -2), (-7, -2), (0, -1), (1, 5), (2**31, 3)]:
            expected = eval(expression, {"a": a, "b": b, "math": math})
            assert op(which=which, a=a, b=b) == expected, (expression, a, b)
    with pytest.raises(dslc.ArgumentError, match="divisor must not be 0"):
        op(which=0, a=1, b=0)


def test_checks_after_and_apply_only_when_reached(tmp_path):
    body = "dl.require(x.ndim < 2 or x.shape[1] == 3)\ny[...] = x"
    op = load_text(tmp_path, operator(body))
    assert op(np.ones(5, np.float32)).shape == (5,)
    assert op(np.ones((5, 3), np.float32)).shape == (5, 3)
    with pytest.raises(dslc.ArgumentError, match=r"op.py:\d+: requires x.ndim < 2 or"):
        op(np.ones((5, 4), np.float32))


def test_slices_follow_python(tmp_path):
    body = "part = x[a:b]\ny.shape = part.shape\ny[...] = part + x[-1]"
    op = load_text(tmp_path, operator(body, UNARY + ", a: int, b: int"))
    x = np.arange(21, dtype=np.float32).reshape(7, 3)
    for a, b in [(0, 7), (2, 5), (-3, 99), (-99, -2), (5, 2), (7, 9)]:
        assert_same_bits(op(x, a=a, b=b), x[a:b] + x[-1])
    with pytest.raises(dslc.ArgumentError, match="inside `x`"):
        op(x[:0], a=0, b=0)


def test_an_output_keeps_what_is_not_written(tmp_path):
    op = load_text(tmp_path, operator("y[2:4] = x[:2]"))
    out = np.full(6, 9, np.float32)
    op(np.arange(6, dtype=np.float32), out=out)
    assert out.tolist() == [9, 9, 0, 1, 9, 9]


def test_overlapping_views_of_one_tensor_are_read_first(tmp_path):
    body = "x[to : to + 4] = x[:4] * 2"
    op = load_text(tmp_path, operator(body, "x: dl.InOut[f32], to: int"))
    for to in (0, 3, 4):
        x, expected = np.arange(8, dtype=np.float32), np.arange(8, dtype=np.float32)
        expected[to : to + 4] = expected[:4] * 2
        op(x, to=to)
        assert_same_bits(x, expected)


def test_a_load_sees_an_earlier_store_rounded(tmp_path):
    body = "for t in dl.tiles(x):\n    x[t] += 0.0004\n    y[t] = x[t] - 1"
    op = load_text(tmp_path, operator(body, "x: dl.InOut[F], y: dl.Out[F]"))
    assert op(np.ones(3, np.float16))[1].tolist() == [0, 0, 0]


def test_scalars_take_the_type_that_they_meet(tmp_path):
    body = "y[...] = dl.where(x > 0, 1, dl.where(x < 0, -1, 0))"
    op = load_text(tmp_path, operator(body, "x: dl.In[f32], y: dl.Out[dl.int8]"))
    assert_same_bits(op(np.float32([-2, 0, 3])), np.int8([-1, 0, 1]))


@pytest.mark.parametrize("name", HALVES)
def test_a_constant_rounds_to_16_bits_as_an_attribute_does(tmp_path, name, soc):
    """Both go by way of float32, in which this number is a tie."""
    half = HALVES[name]
    number = 1 + float(ml_dtypes.finfo(half).eps) / 2 + 2**-40
    body = f"""
    for t in dl.tiles(x):
        filled[t] = {number}
        chosen[t] = dl.where(x[t] > 0, {number}, x[t])
        given[t] = k
    """
    outputs = (f"{each}: dl.Out[dl.{name}]" for each in ("filled", "chosen", "given"))
    parameters = f"x: dl.In[dl.{name}], {', '.join(outputs)}, k: float"
    op = load_text(tmp_path, operator(body, parameters), soc)
    for result in op(np.ones(3, half), k=number):
        assert_same_bits(result, np.full(3, number, np.float32).astype(half))


def test_reductions_over_different_sizes(tmp_path):
    body = "y[()] = dl.sum(a) + dl.sum(b)"
    op = load_text(
        tmp_path, operator(body, "a: dl.In[f32], b: dl.In[f32], y: dl.Out[f32]")
    )
    assert op(np.ones(5, np.float32), np.ones(5, np.float32)) == 10
    assert op(np.ones(5, np.float32), np.ones(1, np.float32)) == 6


def test_a_whole_sum_has_the_same_bits_in_every_run(tmp_path, soc):
    op = load_text(tmp_path, operator("y[()] = dl.sum(x)"), soc)
    x = np.random.default_rng(0).normal(size=300_001).astype(np.float32)
    assert op.plan(x)[0].cores > 1
    assert len({op(x).tobytes() for _ in range(3)}) == 1
    assert op(x) == pytest.approx(x.sum(dtype=np.float64), abs=1e-2)


def test_an_empty_row_has_no_maximum():
    op = load(sample("normalise"))
    with pytest.raises(dslc.ArgumentError, match="at least one element"):
        op(np.ones((2, 0), np.float32), np.ones(0, np.float32))
    assert op.plan(np.ones((0, 2), np.float32), np.ones(2, np.float32)) == ()


def test_broadcasting_reads_each_operand_where_it_lies(soc):
    x, y = random_bits((64, 1), np.float32), random_bits(512, np.float32)
    op = load(sample("blend"), soc)
    assert op.prepare(x, y).plan.workspace_bytes == 0
    (launch,) = op.plan(x, y)
    assert launch.layout == "broadcast"


@pytest.mark.parametrize("name", ["blend", "normalise"])
def test_the_staged_form_gives_the_same_bits(tmp_path, name):
    op = load(sample(name))
    again = load(write(tmp_path / "staged.py", op.program.staged()))
    rng = np.random.default_rng(0)
    for shape in [(9, 33), (3, 5000)]:
        x, y = (rng.normal(size=s).astype(np.float32) for s in (shape, shape[-1:]))
        first, second = (shrunk(each, 2, 16384)(x, y) for each in (op, again))
        for a, b in zip(first, second, strict=True):
            assert_same_bits(a, b)


@pytest.mark.parametrize("name", HALVES)
def test_the_staged_form_keeps_the_payloads_of_nans(tmp_path, name, soc):
    body = f"""
    q, c = dl.queue(dl.{name}), dl.queue(dl.bool)
    chosen, again = dl.queue(dl.{name}), dl.queue(dl.{name})
    for t in dl.tiles(x):
        with dl.copy_in:
            q[:] = x[t]
            c[:] = keep[t]
        with dl.compute:
            chosen[:] = dl.where(c, q, 0)
            again[:] = chosen
        with dl.copy_out:
            y[t] = again
    """
    parameters = f"x: dl.In[dl.{name}], keep: dl.In[dl.bool], y: dl.Out[dl.{name}]"
    op = load_text(tmp_path, operator(body, parameters), soc)
    again = load(write(tmp_path / "staged.py", op.program.staged()), soc)
    x = np.arange(2**16, dtype=np.uint16).view(HALVES[name])
    for each in (op, again):
        assert_same_bits(each(x, np.ones(x.shape, bool)), x)


@pytest.mark.parametrize("n", [2896, 2897, 5000, 20001])
def test_offset_tables_are_exact_for_the_largest_tiles(soc, n):
    op = load(sample("rotate"), soc).on_platform(cores=1, tile=1 << 20)
    x = np.arange(2 * n, dtype=np.float32).view(np.complex64) + 1
    np.testing.assert_array_equal(op(x), x * 1j)


def test_a_part_made_from_a_scalar_has_the_length_of_its_pair(tmp_path):
    body = """
    y.shape = x.shape[:-1]
    for row in dl.rows(x):
        pair = dl.complex(x[row], 2)
        y[row] = dl.sum(pair).imag + dl.sum(pair.imag + x[row].imag + x[row] ** 0)
    """
    op = load_text(tmp_path, operator(body))
    assert op(np.full((2, 7), np.nan, np.float32)).tolist() == [35, 35]


def test_operators_that_only_move_say_so():
    assert all(kernel.moves_only for kernel in load("real").program.kernels)
    assert not any(
        kernel.moves_only for kernel in load(sample("blend")).program.kernels
    )


def test_inputs_broadcast_under_rows(tmp_path, soc):
    body = """
    for row in dl.rows(y):
        kept = dl.where(keep[row], x[row] + bias[row].astype(f32), -1)
        y[row] = kept - dl.max(kept)
    """
    parameters = (
        "x: dl.In[f32], bias: dl.In[dl.int64], keep: dl.In[dl.bool], y: dl.Out[f32]"
    )
    op = load_text(tmp_path, operator(body, parameters), soc, cores=3, ub_bytes=65536)
    rng, reached = np.random.default_rng(0), set()
    for columns in (1, 7, 130, 2500):
        full = (2, 3, 5, columns)
        for shapes in [
            (full, full, full),
            (full, (columns,), (5, 1)),
            ((2, 1, 5, columns), (3, 1, 1), ()),
            ((), (2, 3, 1, columns), (1, 1, 5, columns)),
            ((columns,), (1,), (columns,)),
        ]:
            x, bias, keep = (rng.integers(0, 99, shape) for shape in shapes)
            arguments = np.asarray(x, "f4"), np.asarray(bias), np.asarray(keep > 30)
            kept = np.where(keep > 30, x + bias, -1)
            np.testing.assert_array_equal(
                op(*arguments), kept - kept.max(-1, keepdims=True)
            )
            reached.add(op.plan(*arguments)[0].kernel)
    assert reached == set(op.program.kernels)


def test_a_branch_that_is_not_taken_neither_refuses_nor_divides(tmp_path):
    text = """
    @dl.function
    def positive(n):
        dl.require(n > 0)
        return n
    """
    body = "y[()] = positive(12 // k) if k else -1"
    op = load_text(
        tmp_path, textwrap.dedent(text) + operator(body, "y: dl.Out[f32], k: int")
    )
    assert [op(k=0), op(k=4)] == [-1, 3]
    with pytest.raises(dslc.ArgumentError, match="n > 0"):
        op(k=13)
