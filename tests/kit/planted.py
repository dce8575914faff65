"""Operators with one mistake each. The comment beside it says what would be right."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.float32)
f32 = dl.float32


@dl.kernel
def take_odd(x: dl.In[dl.complex64], y: dl.Out[f32]) -> None:
    pairs = dl.queue(dl.complex64)
    reals = dl.queue(f32)
    for tile in dl.tiles(y):
        with dl.copy_in:
            pairs[:] = x[tile]
        with dl.compute:
            reals[:] = dl.gather_mask(pairs.view(f32), dl.ODD)  # EVEN
        with dl.copy_out:
            y[tile] = reals


@dl.operator("Real", reference=np.real)
def wrong_pattern(x: dl.In[dl.complex64], y: dl.Out[f32]) -> None:
    take_odd(x, y)


@dl.operator("Sub", reference=np.subtract)
def swapped_operands(a: dl.In[f32], b: dl.In[f32], y: dl.Out[f32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = b[tile] - a[tile]  # a - b


@dl.operator("Double", reference=lambda x: 2 * x)
def wrong_at_one_dtype(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile] * (2.01 if x.dtype == dl.float16 else 2)  # always 2


@dl.operator("Relu", reference=lambda x: np.maximum(x, 0))
def wrong_at_nan(x: dl.In[f32], y: dl.Out[f32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.where(x[tile] > 0, x[tile], 0)  # NaN stays NaN


@dl.operator("Step", reference=lambda x: x >= 0)
def wrong_at_zero(x: dl.In[f32], y: dl.Out[dl.bool]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile] > 0  # >=


@dl.operator("Softplus", reference=lambda x: np.logaddexp(x, 0))
def overflows(x: dl.In[f32], y: dl.Out[f32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.log(1 + dl.exp(x[tile]))  # x itself, where that is large


@dl.operator("Identity", reference=lambda x: x)
def loses_integer_bits(x: dl.In[dl.int32], y: dl.Out[dl.int32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile].astype(f32).astype(dl.int32)  # no cast


@dl.operator("Identity", reference=lambda x: x)
def wrong_at_a_carry(x: dl.In[dl.int64], y: dl.Out[dl.int64]) -> None:
    y.assign(dl.where(x == 0x7FFFFFFF00000000, x + 1, x))  # x


@dl.operator("Scale", reference=lambda x, mode: x * (3 if mode == 17 else 2))
def wrong_in_one_mode(x: dl.In[f32], y: dl.Out[f32], mode: int = 0) -> None:
    factor = 4.0 if mode == 17 else 2.0  # 3.0
    for tile in dl.tiles(y):
        y[tile] = x[tile] * factor


@dl.operator("Mean", reference=lambda x: x.sum(-1) / x.shape[-1])
def wrong_in_long_rows(x: dl.In[f32], y: dl.Out[f32]) -> None:
    y.shape = x.shape[:-1]
    count = min(x.shape[-1], 1000)  # the row's length, however long
    for row in dl.rows(x):
        y[row] = dl.sum(x[row]) / count


@dl.operator("ReduceMax", reference=np.max)
def wrong_if_all_negative(x: dl.In[f32], y: dl.Out[f32]) -> None:
    dl.require(x.size > 8)
    y[()] = dl.max(dl.maximum(x, 0))  # dl.max(x)


def scale(n, alpha, x, incx):
    if n > 0 and incx > 0:
        x[::incx][:n] *= alpha


@dl.routine("aclblasSscal", reference=scale, null_handle="NOT_INITIALIZED")
def returns_too_early(
    n: dl.int32, alpha: f32, x: dl.InOut[f32], incx: dl.int32
) -> None:
    if n <= 1 or incx <= 0:  # n <= 0
        return
    xs = dl.strided(x, n, incx)
    for tile in dl.tiles(xs):
        xs[tile] *= alpha


def copy(n, x, incx, y):
    y[: max(n, 0)] = x[:: abs(incx)][: max(n, 0)][:: np.sign(incx)]


@dl.routine("aclblasSgather", reference=copy)
def ignores_direction(
    n: dl.int32, x: dl.In[f32], incx: dl.int32, y: dl.Out[f32]
) -> None:
    dl.require(n > 0)
    xs, ys = dl.strided(x, n, abs(incx)), y[:n]  # incx
    for tile in dl.tiles(ys):
        ys[tile] = xs[tile]
