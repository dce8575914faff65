"""The sum of a list of tensors. `N` is in the prototype, and is not needed."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.uint8, dl.float16, dl.float32, dl.int8, dl.int32)


def reference(x: Any) -> Any:
    return np.sum(np.broadcast_arrays(*x), axis=0)


@dl.operator("AccumulateNv2", reference=reference)
def accumulate_nv2(x: list[dl.In[T]], y: dl.Out[T], N: int = 1) -> None:
    shape = ()
    for each in x:
        shape = dl.broadcast_shapes(shape, each.shape)
    y.assign(sum(dl.broadcast_to(each, shape) for each in x))
