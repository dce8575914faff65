"""Operators of the kinds in which hand-written kernels have had faults."""

from typing import TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("Sqrt")
def sqrt(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.sqrt(x[tile])


@dl.operator("Flip")
def flip(x: dl.In[dl.bool], y: dl.Out[dl.bool]) -> None:
    given = dl.queue(dl.bool, buffers=1)
    flipped = dl.queue(dl.bool, buffers=1)
    for tile in dl.tiles(y):
        with dl.copy_in:
            given[:] = x[tile]
        with dl.compute:
            flipped[:] = ~given
        with dl.copy_out:
            y[tile] = flipped


@dl.operator("DropOut")
def drop_out(x: dl.In[F], mask: dl.In[dl.bool], y: dl.Out[F], keep: float) -> None:
    if keep == 1:
        for tile in dl.tiles(y):
            y[tile] = x[tile]
    else:
        for tile in dl.tiles(y):
            y[tile] = dl.where(mask[tile], x[tile] / keep, 0)


@dl.operator("Window")
def window(x: dl.In[F], y: dl.Out[F], start: int, stop: int) -> None:
    y.shape = (*x.shape[:-1], stop - start)
    for row in dl.rows(y):
        y[row] = x[row, start:stop]
