"""Operators with outputs whose length depends on the data."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

f32, i64 = dl.float32, dl.int64
T = TypeVar("T", dl.uint8, dl.bfloat16, dl.complex64)


@dl.operator("MaskedSelect", reference=lambda x, mask: x[mask])
def masked_select(x: dl.In[T], mask: dl.In[dl.bool], y: dl.Out[T]) -> None:
    y.assign(x[mask])


@dl.operator("Positive", reference=lambda x: (x[x > 0], np.flatnonzero(x)))
def positive(x: dl.In[f32], y: dl.Out[f32], places: dl.Out[i64]) -> None:
    y.assign(x[x > 0])
    places.assign(dl.flatnonzero(x))


@dl.operator("Mixed")
def mixed(
    x: dl.InOut[f32],
    keys: dl.In[f32],
    y: dl.Out[f32],
    count: dl.Out[i64],
    limit: float,
) -> None:
    """`y` has a length that the host knows, if `keys` has no axes or `limit` is 0."""
    mask = keys > limit
    rows = x[mask]
    count.assign(rows.size)
    if keys.ndim == 0:
        y.assign(keys)
        return
    if limit == 0:
        y.assign(x)
    else:
        y.assign(dl.where(rows > 0, dl.tanh(rows), -x[mask] * x[0]) + keys.size)
    x[mask] *= 2
    x[keys < -limit] = 7
