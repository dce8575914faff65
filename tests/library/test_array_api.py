"""The elementwise functions of the Python array API standard, by all their names."""

import numpy as np
import pytest
from library_values import assert_within, pairs, probe, wide

import dslc
import dslc.dsl as dl
from dslc.loading.compiling import compile_entry
from dslc.loading.modules import find_entry
from dslc.lowering.chips import find_chip
from support import A2
from support.data import random_bits
from support.operators import load, write

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Version 2025.12, by the number of operands and the kinds of dtype that they may have:
# bool, integer and float. `divide` leaves integers to the implementation.
STANDARD = {
    (
        1,
        "f",
    ): """acos acosh asin asinh atan atanh cos cosh exp expm1 log log1p log2 log10
        reciprocal signbit sin sinh sqrt tan tanh""",
    (1, "if"): """abs ceil clip conj floor imag isfinite isinf isnan negative positive
        real round sign square trunc""",
    (1, "bi"): "bitwise_invert",
    (1, "b"): "logical_not",
    (2, "f"): "atan2 copysign divide hypot logaddexp nextafter",
    (2, "if"): """add floor_divide greater greater_equal less less_equal maximum minimum
        multiply pow remainder subtract""",
    (2, "i"): "bitwise_left_shift bitwise_right_shift",
    (2, "bi"): "bitwise_and bitwise_or bitwise_xor",
    (2, "b"): "logical_and logical_or logical_xor",
    (2, "bif"): "equal not_equal",
}
NAMES = [name for names in STANDARD.values() for name in names.split()]
OPERANDS = {
    "f": (np.float32([-2.5, -0.75, 0.25, 1.5, 7]), np.float32([2, -0.75, -3, 0.5, 2])),
    "i": (np.int32([-7, -1, 0, 5, 100]), np.int32([2, 3, 4, 5, 3])),
    "b": (np.bool_([0, 0, 1, 1, 0]), np.bool_([0, 1, 0, 1, 1])),
}


def source(folder, parameters, *statements):
    body = "".join(f"    {statement}\n" for statement in statements)
    head = f'import dslc.dsl as dl\n@dl.operator("Op")\ndef op({parameters}) -> None:\n'
    return write(folder / "op.py", head + body)


def test_none_is_missing():
    assert len(set(NAMES)) == 67
    assert [name for name in NAMES if name not in dl.__all__] == []


def test_each_has_all_of_its_names_in_numpy():
    synonyms = [
        (name, other)
        for name in NAMES
        for other, found in vars(np).items()
        if found is getattr(np, name, None)
    ]
    assert ("atan2", "arctan2") in synonyms
    assert [b for a, b in synonyms if getattr(dl, b, None) is not getattr(dl, a)] == []


def test_each_name_means_what_it_does_in_numpy(tmp_path):
    calls = [
        (name, [f"{kind}{at}" for at in range(count)])
        for (count, kinds), names in STANDARD.items()
        for name in names.split()
        for kind in kinds
    ]
    given = {f"{k}{at}": x for k, two in OPERANDS.items() for at, x in enumerate(two)}
    tensors = ", ".join(f"{name}: dl.In[dl.{x.dtype}]" for name, x in given.items())
    path = source(
        tmp_path,
        f"{tensors}, z: dl.Out[dl.float32], which: int",
        *(f"dl.require({name}.shape == f0.shape)" for name in list(given)[1:]),
        "chosen = 0",  # one kernel, which is far quicker to build than one for each
        *(
            f"chosen += dl.where(which != {at}, 0, "
            f"dl.{name}({', '.join(operands)}).astype(dl.float32))"
            for at, (name, operands) in enumerate(calls)
        ),
        "z[...] = chosen",
    )
    for at, (name, operands) in enumerate(calls):
        bounds = (None, None) if name == "clip" else ()
        expected = getattr(np, name)(*(given[x] for x in operands), *bounds)
        actual = load(path)(*given.values(), which=at)
        np.testing.assert_allclose(actual, expected, 1e-6, err_msg=f"{name}{operands}")


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64"])
def test_shifts_powers_and_fmod_of_integers(dtype, soc):
    info = np.iinfo(dtype)
    small = np.arange(-3, 67).astype(dtype)
    a, b = pairs(np.concatenate([small, np.array([info.min, info.max], dtype)]))
    x, y = random_bits(4096, dtype), random_bits(4096, dtype, 1)
    x, y = np.concatenate([a, x, x]), np.concatenate([b, y, y % info.bits])
    left, right, power, twentieth, fmod = probe("counted", soc)(x, y)
    np.testing.assert_array_equal(left, x << y)
    np.testing.assert_array_equal(right, x >> y)
    inverse = np.where((x == 1) | (x == -1), x ** (y & 1), 0)
    np.testing.assert_array_equal(
        power, np.where(y < 0, inverse, x ** np.maximum(y, 0))
    )
    np.testing.assert_array_equal(twentieth, x**20)
    np.testing.assert_array_equal(fmod, np.fmod(x, y))


def test_a_number_takes_the_dtype_of_the_value_beside_it():
    x = np.float16([-6e4, -2.5, -0.0, 0, 6e-8, 0.75, 1, 1.5, 7, np.inf])
    n = np.arange(x.size, dtype=np.int16)
    *floats, flags, cubes = probe("beside_numbers", A2)(x, n, a=1.5, k=3)
    expected = [
        np.arctan2(1.5, wide(x)) + np.logaddexp(0, wide(x)),
        wide(x) // 1.5 + 7 % wide(x) + np.fmod(wide(x), 3),
        wide(np.nextafter(x, np.float16(1.5))),
        np.minimum(np.maximum(wide(x), -1) + np.minimum(wide(x), 1.5), 2),
        np.full(
            x.size, np.tan(1.5) + np.log2(3) + np.arctan2(1.5, 3) + np.fmod(3, 1.5)
        ),
    ]
    for actual, exact in zip(floats, expected, strict=True):
        assert_within(0.501, actual, exact, x)
    np.testing.assert_array_equal(flags, 1 << n)
    np.testing.assert_array_equal(cubes, n**3 + 3**n)


def compiled(folder, dtype, expression):
    parameters = f"x: dl.In[dl.{dtype}], y: dl.Out[dl.bool]"
    path = source(folder, parameters, f"y[...] = ({expression}) != 0")
    return compile_entry(find_entry(str(path)), find_chip(A2), None)


@pytest.mark.parametrize(
    "name",
    [
        *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "expm1", "log1p", "log2"),
        *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh", "log10", "pow"),
    ],
)
def test_a_function_with_no_complex_form_says_so(name, tmp_path):
    call = f"dl.{name}({'x, x' if name == 'pow' else 'x'})"
    with pytest.raises(
        dslc.CompileError, match=f"`{name}` does not apply to complex64"
    ):
        compiled(tmp_path, "complex64", call)


@pytest.mark.parametrize(
    ("dtype", "expression", "words"),
    [
        ("float32", "x << x", "`<<` does not apply to float32"),
        ("complex64", "x % x", "`%` does not apply to complex64"),
        ("int32", "x ** -1", "int32 has no negative powers"),
        ("int32", "dl.divmod(x, 2.5)[0]", "a number that suits int32"),
        ("float64", "dl.nextafter(x, x)", "`nextafter` does not apply to float64"),
        ("float64", "x % x", "it computes in float32"),
        ("float16", "dl.atan2(x, x.astype(dl.float32))", "do not mix"),
    ],
)
def test_refusals(dtype, expression, words, tmp_path):
    with pytest.raises(dslc.CompileError, match=words):
        compiled(tmp_path, dtype, expression)


def test_a_comparison_by_name_warns_as_its_operator_does(tmp_path, caplog):
    compiled(tmp_path, "float16", "dl.equal(x, 0.2)")
    assert "float16 cannot hold 0.2" in caplog.text
