"""Operators whose bodies name values, in each form that a body can have."""

from typing import TypeVar

import dslc.dsl as dl

f32 = dl.float32
F = TypeVar("F", dl.float16, dl.float32)


@dl.function
def square(v: dl.Value) -> dl.Value:
    product = v * v
    return product


@dl.kernel
def pair_sums(x: dl.In[F], y: dl.Out[F]) -> None:
    pairs, sums = dl.queue(F), dl.queue(F)
    for tile in dl.tiles(y):
        with dl.copy_in:
            pairs[:] = x.reshape(-1, 2)[tile]
        with dl.compute:
            even = square(dl.gather_mask(pairs, dl.EVEN))
            sums[:] = even + dl.gather_mask(pairs, dl.ODD)
        with dl.copy_out:
            y[tile] = sums


@dl.operator("Staged")
def staged(x: dl.In[dl.float16], y: dl.Out[dl.float16]) -> None:
    y.shape = (x.size // 2,)
    pair_sums(x, y)


@dl.operator("Update")
def update(x: dl.InOut[f32], twice: bool = False) -> None:
    head = x[:2]
    t = x + 1
    print("before", x.shape, x)
    x[...] = t
    t = x * 10
    if twice:
        positive = t > 25
        print("twice", positive, (twice, x.size / 8), x.dtype)
        x[:2] = head * 2
    print("after", x)


@dl.operator("Listed")
def listed(xs: list[dl.In[f32]], gain: dl.In[f32], ys: list[dl.Out[f32]]) -> None:
    factor = gain + 1
    count = 0
    for x, y in zip(xs, ys):
        count += x.size
        scaled = x * factor
        print(count)
        y.assign(scaled + 1)


@dl.routine("aclblasSnorm")
def snorm(n: dl.int32, x: dl.In[f32], incx: dl.int32, result: dl.Out[f32]) -> None:
    vector = dl.strided(x, n, incx)
    squares = vector * vector
    result[0] = dl.sqrt(dl.sum(squares))


@dl.function
def loud(n: int) -> int:
    print("evaluated")
    return n


@dl.operator("Counted")
def counted(x: dl.InOut[f32], n: int) -> None:
    dl.require(n > 1 or loud(n) >= 0)
    doubled = x * 2
    for i in range(n):
        print(i, doubled)
    x[...] = doubled
    for i in range(n):
        print(x[i])


@dl.operator("Halved")
def halved(x: dl.In[f32], y: dl.Out[f32]) -> None:
    rest = x * 1
    while dl.any(rest > 1):
        half = rest / 2
        print(half)
        rest = half
    y.assign(rest)
