"""Operators with the parts of an interface that the library's lack."""

from typing import Literal

import dslc.dsl as dl


@dl.operator("ScaleRowsV2")
def scale_rows(
    scaled: dl.Out[dl.float32],
    factor: float,
    x: dl.In[dl.float32],
    sums: dl.Out[dl.float32],
    total: dl.InOut[dl.float32],
    bias: dl.GraphOnly[float] = 0.5,
    shift: dl.int32 = 0,
    negate: bool = False,
) -> None:
    """Its parameters are in no helpful order."""
    dl.require(x.ndim == 2 and total.shape == x.shape, "x and total must be alike")
    sums.shape = x.shape[:-1]
    scale = -factor if negate else factor
    for row in dl.rows(x):
        scaled[row] = x[row] * scale + (bias + shift)
        total[row] = total[row] + x[row]
        sums[row] = dl.sum(x[row])


@dl.operator("Head")
def head(x: dl.In[dl.float32], y: dl.Out[dl.float32], count: int, limit: float = 1e999):
    """Writes the first elements of y alone."""
    dl.require(x.ndim == 1 and 0 <= count <= x.shape[0])
    xs, ys = x[:count], y[:count]
    for tile in dl.tiles(ys):
        ys[tile] = dl.minimum(xs[tile], limit)


@dl.operator("Shapes")
def shapes(x: dl.In[dl.float32], y: dl.Out[dl.float32], mode: int, k: int = 1):
    """Its output's shape takes every kind of host arithmetic."""
    if mode == 0:
        y.shape = (x.size // k, x.shape[0] % 3, abs(k))
    elif mode == 1:
        y.shape = (min(x.shape[-1], k), *x.shape[1:], *x.shape)
    elif mode == 2:
        y.shape = x.shape[:1] if x.shape[0] > 4 else (*x.shape, 2)
    elif mode == 3:
        y.shape = (int(x.shape[0] / k), x.ndim << 1)
    else:
        y.shape = dl.broadcast_shapes(x.shape, (k, 1))
    for tile in dl.tiles(y):
        y[tile] = 0.0


@dl.operator("Total")
def total(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    """Its cores meet in a workspace."""
    y[()] = dl.sum(x)


@dl.operator("Grow")
def grow(
    x: dl.In[dl.float32],
    margins: dl.HostIn[dl.int32],
    fill: dl.Scalar[dl.int8] | None,
    y: dl.Out[dl.float32],
    least: dl.int32 | None = None,
    layout: Literal["行", "flat"] = "行",
) -> None:
    """Its output's shape comes from loops, and from elements that the host reads."""
    dl.require(x.ndim == len(margins))
    extents = [extent + margin for extent, margin in zip(x.shape, margins)]
    power = 1
    while power < (3 if least is None else least):
        power *= 2
    count = 1
    for extent in extents:
        count *= extent
    y.shape = (count, power) if layout == "flat" else (*extents, power)
    if fill is None:
        y[...] = -1.0
    else:
        y[...] = fill.astype(dl.float32)
