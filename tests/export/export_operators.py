"""Operators with the parts of an interface that the library's lack."""

import dslc.dsl as dl


@dl.operator("ScaleAndAccumulate")
def accumulate(
    scaled: dl.Out[dl.float32],
    factor: float,
    x: dl.In[dl.float32],
    running: dl.InOut[dl.float32],
    sums: dl.Out[dl.float32],
    bias: dl.GraphOnly[float] = 0.5,
    shift: dl.int32 = 0,
    negate: bool = False,
) -> None:
    """缩放并累加。"""
    dl.require(
        x.ndim == 2
        and running.shape == x.shape
        and (factor != 0 or bias != 0 or shift != 0 or negate)
    )
    sums.shape = x.shape[:-1]
    scale = -factor if negate else factor
    for row in dl.rows(x):
        scaled[row] = x[row] * scale + (bias + shift)
        running[row] = running[row] + x[row]
        sums[row] = dl.sum(x[row])


@dl.operator("DotProduct")
def dot(a: dl.In[dl.float32], b: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    dl.require(a.shape == b.shape, "a and b must be alike")
    y[()] = dl.sum(a * b)


@dl.operator("Greatest")
def greatest(a: dl.In[dl.int32], b: dl.In[dl.int32], y: dl.Out[dl.int32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.maximum(a[tile], b[tile])
