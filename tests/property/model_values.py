"""The language's values and operators in NumPy, written from its rules.

Arrays have the loop's shape and one more axis, for the elements that an index has.
A 16-bit float is held as the float32 that it computes in.
"""

import functools

import ml_dtypes
import model_bounds as bounds
import numpy as np
from model_bounds import F32, Bounds, all_known, exactly

HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "int64")
PARTS = {"complex32": "float16", "complex64": "float32"}
MOVED_ONLY = ("uint32", "uint64", "float64")
DTYPES = (*FLOATS, *INTEGERS, "bool", *PARTS, *MOVED_ONLY)


def numpy_dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def size_of(name):
    return numpy_dtype(name).itemsize


class Operand:
    """Whatever Python's operators apply to. `read` gives its value."""

    __hash__ = None

    def read(self):
        return self

    def __pos__(self):
        return self.read()

    def __neg__(self):
        return negative(self.read())

    def __invert__(self):
        return _on_integers(np.invert, self.read())

    def __lshift__(self, count):
        return _on_integers(lambda x: x << count, self.read())

    def __rshift__(self, count):
        return _on_integers(lambda x: x >> count, self.read())

    def __pow__(self, count):
        x = self.read()
        return functools.reduce(lambda a, b: a * b, [x] * count or [coerce(1, x.dtype)])

    def astype(self, dtype, rounded=True):
        return convert(self.read(), str(dtype), rounded)

    def view(self, dtype):
        return from_bytes(*to_bytes(self.read()), str(dtype))


class Real(Operand):
    """With `moved`, a NaN keeps its sign and payload; otherwise it is any NaN."""

    def __init__(self, dtype, limits, moved=False):
        self.dtype, self.bounds, self.moved = dtype, limits, moved

    def rearranged(self, function):
        return Real(self.dtype, self.bounds.map(function), self.moved)

    @property
    def shape(self):
        return np.broadcast_shapes(*(each.shape for each in self.bounds))


class Complex(Operand):
    def __init__(self, real, imag):
        self.real, self.imag = unite(real, imag)
        self.dtype = "complex32" if self.real.dtype == "float16" else "complex64"

    def rearranged(self, function):
        shape = self.shape
        return Complex(*(spread(p, shape).rearranged(function) for p in parts(self)))

    @property
    def shape(self):
        return np.broadcast_shapes(self.real.shape, self.imag.shape)


class Choice:
    """A `where` between two numbers, which takes the type of what it meets."""

    def __init__(self, condition, then, otherwise):
        self.condition, self.then, self.otherwise = condition, then, otherwise


def spread(x, shape):
    return x.rearranged(lambda array: np.broadcast_to(array, shape))


def parts(x):
    x = x.read()
    return (x.real, x.imag) if isinstance(x, Complex) else (x, coerce(0, x.dtype))


def coerce(x, dtype):
    """A number takes the type; beside a 16-bit float it is a float32."""
    if isinstance(x, Operand):
        assert x.read().dtype == dtype, "the program is ill-typed"
        return x.read()
    if isinstance(x, Choice):
        return where(x.condition, coerce(x.then, dtype), x.otherwise)
    if dtype in PARTS:
        return Complex(coerce(x.real, PARTS[dtype]), x.imag)
    if dtype == "float64":
        return Real(dtype, exactly(np.array([x], dtype).view(np.uint64), x == x))
    array = np.array([float(x)]).astype(F32) if dtype in FLOATS else [x]
    return Real(dtype, exactly(np.array(array, F32 if dtype in FLOATS else dtype)))


def unite(x, y):
    dtype = (x if isinstance(x, Operand) else y).read().dtype
    return coerce(x, dtype), coerce(y, dtype)


# Bits


def _widen(bits, dtype):
    """The float32 of a 16-bit float. Casts would quieten a signalling NaN."""
    wide = bits.astype(np.uint32)
    if dtype == "bfloat16":
        return (wide << 16).view(F32)
    nan = (wide >> 15 << 31 | 0x7F800000 | (wide & 0x3FF) << 13).view(F32)
    number = bits.view(np.float16)
    return np.where(np.isnan(number), nan, number.astype(F32))


def _narrow(x, dtype):
    """The bits of the nearest 16-bit float, ties to even; undoes `_widen`."""
    wide = x.view(np.uint32)
    nan = wide >> 16
    if dtype == "float16":
        nan = wide >> 31 << 15 | 0x7C00 | wide >> 13 & 0x3FF
    nearest = x.astype(numpy_dtype(dtype)).view(np.uint16)
    return np.where(np.isnan(x), nan.astype(np.uint16), nearest)


def rounded(x):
    """`x` as it is once stored."""
    if isinstance(x, Complex):
        return Complex(*map(rounded, parts(x)))
    if x.dtype not in HALVES or x.moved:
        return x
    ends = (end.astype(numpy_dtype(x.dtype)).astype(F32) for end in x.bounds[:2])
    return Real(x.dtype, Bounds(*ends, x.bounds.known))


def to_bytes(x):
    """The stored bytes, along the last axis, and which of them are certain."""
    if isinstance(x, Complex):
        *outer, count = shape = x.shape
        size = size_of(x.real.dtype)
        real, imag = (to_bytes(spread(part, shape)) for part in parts(x))
        return tuple(
            np.stack([p.reshape(*outer, count, size) for p in pair], -2).reshape(
                *outer, count * 2 * size
            )
            for pair in zip(real, imag, strict=True)
        )
    limits = rounded(x).bounds.map(np.ascontiguousarray)
    array, known = limits.low, limits.known
    if x.dtype in FLOATS:
        known = bounds.is_single(limits) & (x.moved | ~np.isnan(array))
        array = _narrow(array, x.dtype) if x.dtype in HALVES else array
    data = np.ascontiguousarray(array).view(np.uint8)
    return data, np.repeat(known, array.itemsize, -1)


def from_bytes(data, known, dtype):
    if dtype in PARTS:
        pairs = from_bytes(data, known, PARTS[dtype])
        return Complex(every(pairs, 0, 2), every(pairs, 1, 2))
    size = size_of(dtype)
    known = known.reshape(*known.shape[:-1], known.shape[-1] // size, size).all(-1)
    held = f"u{size}" if dtype in (*HALVES, "float64") else dtype
    array = np.ascontiguousarray(data).view(held)
    array = _widen(array, dtype) if dtype in HALVES else array
    return Real(dtype, exactly(array, known), moved=True)


def every(x, first, step):
    return x.rearranged(lambda array: array[..., first::step])


# Operations


def _on_integers(function, *operands):
    limits = [x.bounds for x in operands]
    result = function(*(x.low for x in limits))
    dtype = "bool" if result.dtype == bool else operands[0].dtype
    return Real(dtype, exactly(result, all_known(*limits)))


def convert(x, dtype, rounds=True):
    if x.dtype == dtype:
        return rounded(x) if rounds else x
    if dtype == "bool":
        return x != 0
    if dtype in PARTS:
        return Complex(*(convert(part, PARTS[dtype], rounds) for part in parts(x)))
    low, high, known = x.bounds
    if dtype in FLOATS:
        wide = Real(dtype, Bounds(low.astype(F32), high.astype(F32), known))
        return rounded(wide) if rounds else wide
    low, high = _saturate(low, dtype), _saturate(high, dtype)
    return Real(dtype, exactly(low, known & (low == high)))


def _saturate(array, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    if array.dtype != F32:
        return np.clip(array.astype(np.int64), least, most).astype(dtype)
    whole = np.trunc(np.nan_to_num(array).astype(np.float64))
    inside = np.where((whole > least) & (whole < most), whole, 0).astype(dtype)
    return np.where(whole <= least, least, np.where(whole >= most, most, inside))


def negative(x):
    if isinstance(x, Complex):
        return Complex(-x.real, -x.imag)
    if x.dtype in FLOATS:
        return Real(x.dtype, bounds.monotonic(np.negative, x.bounds))
    return _on_integers(np.negative, x)


def absolute(x):
    x = x.read()
    if isinstance(x, Complex):
        return hypot(x.real, x.imag)
    if x.dtype in FLOATS:
        return Real(x.dtype, bounds.absolute(x.bounds))
    return _on_integers(np.abs, x)


def hypot(x, y):
    x, y = unite(x, y)
    return Real(x.dtype, bounds.pointwise(np.hypot, x.bounds, y.bounds, ulps=4))


def where(condition, then, otherwise):
    if not any(isinstance(each, Operand) for each in (then, otherwise)):
        return Choice(condition, then, otherwise)
    x, y = unite(then, otherwise)
    if isinstance(x, Complex):
        return Complex(*map(functools.partial(where, condition), parts(x), parts(y)))
    holds, _, decided = coerce(condition, "bool").bounds
    low, high, known = map(functools.partial(np.where, holds), x.bounds, y.bounds)
    return Real(x.dtype, Bounds(low, high, known & decided), x.moved and y.moved)


_ON_FLOATS = {
    np.add: bounds.add,
    np.subtract: bounds.subtract,
    np.multiply: bounds.multiply,
    np.divide: bounds.divide,
    np.maximum: functools.partial(bounds.extreme, np.maximum),
    np.minimum: functools.partial(bounds.extreme, np.minimum),
}


def binary(function, left, right):
    """As in C, a real number scales the parts of a complex value."""
    if function is np.multiply and isinstance(left, int | float):
        left, right = right, left
    scales = function in (np.multiply, np.divide) and isinstance(right, int | float)
    x, y = unite(left, right)
    if isinstance(x, Complex):
        if scales:
            return Complex(*(binary(function, part, right) for part in parts(x)))
        return _on_complex(function, *parts(x), *parts(y))
    if x.dtype not in FLOATS:
        return _on_integers(function, x, y)
    if function in _ON_FLOATS:
        return Real(x.dtype, _ON_FLOATS[function](x.bounds, y.bounds))
    return Real("bool", bounds.compare(function, x.bounds, y.bounds))


def _on_complex(function, a, b, c, d):
    if function is np.equal:
        return (a == c) & (b == d)
    if function is np.not_equal:
        return (a != c) | (b != d)
    if function is np.multiply:
        return Complex(a * c - b * d, a * d + b * c)
    if function is np.divide:
        return _complex_quotient(a, b, c, d)
    return Complex(binary(function, a, c), binary(function, b, d))


def _complex_quotient(*operands):
    """Within a few ulps of its magnitude, away from overflow and underflow."""
    a, b, c, d = (x.bounds.low.astype(np.float64) for x in operands)
    top, bottom = a + 1j * b, c + 1j * d
    true, known = top / bottom, True
    for x in operands:
        known = known & bounds.is_single(x.bounds)
    for size in (np.abs(top), np.abs(bottom)):
        known = known & (size > 1e-15) & (size < 1e15)
    is_nan = np.isnan(a) & np.isnan(b)  # and so is the quotient, by any method
    known = known | is_nan & all_known(operands[0].bounds, operands[1].bounds)
    error = 2.0**-21 * np.abs(true)
    ends = (
        Bounds((part - error).astype(F32), (part + error).astype(F32), known)
        for part in (true.real, true.imag)
    )
    return Complex(*(Real(operands[0].dtype, each) for each in ends))


def _define_operators():
    def define(name, function):
        setattr(Operand, f"__{name}__", lambda x, y: binary(function, x, y))
        setattr(Operand, f"__r{name}__", lambda x, y: binary(function, y, x))

    arithmetic = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    division = {"truediv": np.divide, "floordiv": np.floor_divide, "mod": np.mod}
    logic = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    order = {"lt": np.less, "le": np.less_equal, "gt": np.greater}
    equality = {"ge": np.greater_equal, "eq": np.equal, "ne": np.not_equal}
    for name, function in (arithmetic | division | logic | order | equality).items():
        define(name, function)


_define_operators()
