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
