"""Small operators that each reach one part of an export."""

from typing import TypeVar

import dslc.dsl as dl

Real = TypeVar("Real", dl.float16, dl.float32)


@dl.operator("DotProduct")
def dot(a: dl.In[dl.float32], b: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    """求点积。"""
    dl.require(
        a.shape == b.shape
        and a.ndim < 3
        and (a.ndim == 1 or a.shape[0] == 1 or a.shape[-1] == 1)
    )
    y[()] = dl.sum(a * b)


@dl.operator("Greatest")
def greatest(a: dl.In[dl.int32], b: dl.In[dl.int32], y: dl.Out[dl.int32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.maximum(a[tile], b[tile])


@dl.operator("Widen")
def widen(x: dl.In[Real], X: dl.Out[dl.float32]) -> None:
    for tile in dl.tiles(X):
        X[tile] = x[tile].astype(dl.float32)


Index = TypeVar("Index", dl.int32, dl.int64)


@dl.operator("Regroup", aclnn="Regrouped")
def regroup(
    x: dl.In[dl.float32],
    axis: dl.HostIn[Index] | None,
    y: dl.Out[dl.float32],
    z: dl.Out[dl.float32],
    tail: dl.GraphOnly[list[int]] = (),
    halvings: dl.int32 | None = None,
) -> None:
    """Shapes from a list, from a value on the host, and from a `while` loop."""
    y.assign(x.reshape([-1, *tail]))
    count = x.shape[0] if axis is None else x.shape[axis[0]]
    left = 0 if halvings is None else halvings
    while count > 1 and left > 0:
        count, left = count // 2, left - 1
    z.assign(x.reshape(-1)[:count])


@dl.operator("TakeFirst")
def take_first(
    x: dl.In[dl.float32], count: dl.HostIn[dl.int32], y: dl.Out[dl.float32]
) -> None:
    y.assign(x.reshape(-1)[: count[0]])


@dl.operator("KLTwice", aclnn="KlTwice")
def twice(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    y.assign(x * 2)
