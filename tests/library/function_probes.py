"""Operators that show what dl's functions return, several to a build."""

from typing import TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
N = TypeVar("N", dl.int8, dl.uint8, dl.int16, dl.uint16, dl.int32)
U = TypeVar("U", dl.uint32, dl.uint64)
C = TypeVar("C", dl.complex32, dl.complex64)

UNARY = (
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    *("expm1", "log1p", "log2", "log10", "sigmoid", "erf", "erfc", "rsqrt"),
)
BINARY = (
    *("pow", "hypot", "arctan2", "logaddexp"),
    *("floor_divide", "remainder", "fmod", "nextafter"),
)
COMPLEX = ("exp", "log", "sqrt", "sign", "round")
OF_ONE, OF_TWO, OF_COMPLEX = (
    tuple(getattr(dl, name) for name in names) for names in (UNARY, BINARY, COMPLEX)
)


@dl.operator("Unary")
def unary(x: dl.In[F], y: dl.Out[F], which: int) -> None:
    for k in range(len(OF_ONE)):
        if which == k:
            for tile in dl.tiles(y):
                y[tile] = OF_ONE[k](x[tile])
            return


@dl.operator("Binary")
def binary(x: dl.In[F], y: dl.In[F], z: dl.Out[F], which: int) -> None:
    dl.require(x.shape == y.shape)
    for k in range(len(OF_TWO)):
        if which == k:
            for tile in dl.tiles(z):
                z[tile] = OF_TWO[k](x[tile], y[tile])
            return


@dl.operator("OfComplex")
def of_complex(x: dl.In[C], y: dl.Out[C], which: int) -> None:
    for k in range(len(OF_COMPLEX)):
        if which == k:
            for tile in dl.tiles(y):
                y[tile] = OF_COMPLEX[k](x[tile])
            return


@dl.operator("OfScalars")
def of_scalars(
    x: dl.In[dl.float32],
    scaled: dl.Out[dl.float32],
    raised: dl.Out[dl.float32],
    grown: dl.Out[dl.float32],
    a: float,
) -> None:
    for tile in dl.tiles(scaled):
        scaled[tile] = x[tile] * dl.sin(a) + dl.tanh(1)
        raised[tile] = dl.pow(x[tile], a)
        grown[tile] = dl.pow(2, x[tile])


@dl.operator("Unrounded")
def unrounded(x: dl.In[dl.float16], y: dl.Out[dl.float16]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.sin(x[tile] * 1024) + (1 - dl.sigmoid(x[tile])) * 64


@dl.operator("Classify")
def classify(
    x: dl.In[F],
    y: dl.In[F],
    isnan: dl.Out[dl.bool],
    isinf: dl.Out[dl.bool],
    isfinite: dl.Out[dl.bool],
    signbit: dl.Out[dl.bool],
    logical_not: dl.Out[dl.bool],
    logical_and: dl.Out[dl.bool],
    logical_or: dl.Out[dl.bool],
    logical_xor: dl.Out[dl.bool],
) -> None:
    for tile in dl.tiles(isnan):
        a, b = x[tile], y[tile]
        isnan[tile], isinf[tile] = dl.isnan(a), dl.isinf(a)
        isfinite[tile], signbit[tile] = dl.isfinite(a), dl.signbit(a)
        logical_not[tile], logical_and[tile] = dl.logical_not(a), dl.logical_and(a, b)
        logical_or[tile], logical_xor[tile] = dl.logical_or(a, b), dl.logical_xor(a, b)


@dl.operator("Measure")
def measure(
    x: dl.In[F],
    y: dl.In[F],
    sign: dl.Out[F],
    copysign: dl.Out[F],
    clip: dl.Out[F],
    square: dl.Out[F],
    reciprocal: dl.Out[F],
    rsqrt: dl.Out[F],
    hypot: dl.Out[F],
) -> None:
    for tile in dl.tiles(sign):
        a, b = x[tile], y[tile]
        sign[tile], copysign[tile] = dl.sign(a), dl.copysign(a, b)
        clip[tile], square[tile] = dl.clip(a, -2, 0.5), dl.square(a)
        reciprocal[tile], rsqrt[tile] = dl.reciprocal(a), dl.rsqrt(a)
        hypot[tile] = dl.hypot(a, b)


@dl.operator("Divide")
def divide(x: dl.In[N], y: dl.In[N], quotient: dl.Out[N], rest: dl.Out[N]) -> None:
    for tile in dl.tiles(quotient):
        quotient[tile], rest[tile] = x[tile] // y[tile], x[tile] % y[tile]


@dl.operator("Quantify")
def quantify(
    x: dl.In[dl.float32], some: dl.Out[dl.bool], every: dl.Out[dl.bool]
) -> None:
    some.shape = x.shape[:-1]
    every.shape = x.shape[:-1]
    for row in dl.rows(x):
        some[row], every[row] = dl.any(x[row]), dl.all(x[row])


@dl.operator("Magnitude")
def magnitude(x: dl.In[dl.complex64], y: dl.Out[dl.float32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.abs(x[tile])


Other = TypeVar(
    "Other",
    dl.float16,
    dl.float32,
    dl.float64,
    dl.uint16,
    dl.int32,
    dl.uint32,
    dl.int64,
    dl.uint64,
    dl.bool,
)


@dl.operator("FromUnsigned")
def from_unsigned(x: dl.In[U], y: dl.Out[Other]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile].astype(Other)


@dl.operator("ToUnsigned")
def to_unsigned(x: dl.In[Other], y: dl.Out[U]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile].astype(U)
