"""The greatest common divisor, by Euclid's algorithm, with broadcasting."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int16, dl.int32, dl.int64)


@dl.operator("Gcd", reference=np.gcd)
def gcd(x1: dl.In[T], x2: dl.In[T], y: dl.Out[T]) -> None:
    shape = dl.broadcast_shapes(x1.shape, x2.shape)
    a, b = dl.broadcast_to(x1, shape), dl.broadcast_to(x2, shape)
    while dl.any(b != 0):
        a, b = dl.where(b != 0, b, a), a % b
    y.assign(dl.abs(a))
