"""`while` on data: the cores repeat one turn's steps, all in one launch."""

import numpy as np
import pytest
from lowering_support import HERE, operator, refusal

import dslc
from dslc.calling.binding import Placeholder
from support import A2, A950, ROOT
from support.operators import load, shrunk

FILE = HERE / "device_loop_operators.py"


def op(name, soc=A2):
    return load(f"{FILE}:{name}", soc)


@pytest.mark.parametrize("dtype", ["i2", "i4", "i8"])
def test_gcd_over_the_whole_range(dtype):
    gcd = load(str(ROOT / "examples/cann_bench/gcd.py"), A2)
    limits, generator = np.iinfo(dtype), np.random.default_rng(0)
    x1 = generator.integers(limits.min, limits.max, (37, 50), dtype) // 6 * 6
    x2 = generator.integers(limits.min, limits.max, 50, dtype)
    x1[:5, 0], x2[:4] = [limits.min, limits.max, 0, -1, 1], [limits.min, 0, -1, 12]
    for chip in (gcd, shrunk(gcd, 3, 32768)):
        np.testing.assert_array_equal(chip(x1, x2), np.gcd(x1, x2), strict=True)
        assert len(chip.plan(x1, x2)) == 1
    np.testing.assert_array_equal(gcd(x2, x2 * 0), np.abs(x2))  # no turn at all
    assert gcd(x1[:0], x2).shape == (0, 50)


@pytest.mark.parametrize("size, most", [(0, 9), (30, 1000), (5000, 7), (30, 0)])
def test_numbers_of_the_host_are_carried_too(size, most):
    x = expected = np.arange(size, dtype="i4")
    count, done = 0, False
    while count < most and not done:
        grown = np.where(expected % 2 == 0, expected // 2, 3 * expected + 1)
        expected = np.where(expected <= 1, expected, grown)
        count, done = count + 1, np.all(expected <= 1)
    y, turns = shrunk(op("collatz", A950), 4, 16384)(x, most=most)
    np.testing.assert_array_equal(y, expected)
    assert turns == count


@pytest.mark.parametrize("cores", [1, 5])
def test_loops_nest_and_update_a_tensor(cores):
    x = np.ones(300, "f4")
    expected, bound = x.copy(), 20
    for _ in range(3):
        while expected[0] < bound:
            v = expected * 3
            while np.any(v > 1000):
                v = np.where(v > 1000, v * 0.5, v)
            expected = np.cumsum(v)
        bound *= 2
    nested = shrunk(op("nested"), cores, 16384)
    with pytest.raises(dslc.ArgumentError, match="condition must have one element"):
        nested(x, np.array([20, 20], "f4"), rounds=3)
    nested(x, np.array(20, "f4"), rounds=3)
    np.testing.assert_allclose(x, expected, rtol=1e-5)


@pytest.mark.parametrize("size, cores", [(10, 4), (100_000, 1)])
def test_an_endless_loop_is_stopped_with_its_line(monkeypatch, size, cores):
    monkeypatch.setenv("DSLC_SIM_TIMEOUT", "0.3")
    line = FILE.read_text().splitlines().index("    while dl.any(x != 0):") + 1
    endless = shrunk(op("endless"), cores, 16384)
    with pytest.raises(dslc.KernelFault, match=f"loop at {FILE.name}:{line} has not"):
        endless(np.ones(size, "f4"))
    assert not endless(np.zeros(size, "f4")).any()


def test_a_profile_follows_the_data():
    collatz = op("collatz", A950)
    few, many = (
        collatz.profile(np.array([n], "i4")).microseconds for n in (2**5, 2**25)
    )
    assert 3 < many / few < 5  # 25 turns and 5, and what both calls have besides
    with pytest.raises(dslc.ArgumentError, match="`x` needs data"):
        collatz.profile(Placeholder(np.dtype("i4"), (9,)))


@pytest.mark.parametrize(
    "body, message",
    [
        ("while dl.any(x > 0):\n y.assign(x)\n return", "cannot be left early"),
        ("a = [1]\nwhile dl.any(x > 0):\n a.append(2)", "`a` is a list, which a loop"),
        ("while dl.sum(x):\n x = x - 1", "expected a bool value"),
        ("k = 1\nwhile dl.any(x[:k] > 0):\n k += 1", "expected an int"),
    ],
)
def test_what_the_cores_cannot_do_is_refused(tmp_path, body, message):
    assert message in str(refusal(tmp_path, operator(f"{body}\ny.assign(x)")))


def test_a_routine_has_no_such_loop(tmp_path):
    body = "while dl.any(x[:4] > 0):\n x[:4] -= 1"
    text = operator(body, "x: dl.InOut[f32]", 'routine("aclblasOp")')
    assert "only an operator has a loop" in str(refusal(tmp_path, text))
