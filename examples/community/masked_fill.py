"""`x`, with `value` wherever the mask is set."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

FLOATS = (dl.bfloat16, dl.float16, dl.float32, dl.float64)
UNSIGNED = (dl.uint8, dl.uint16, dl.uint32, dl.uint64)
T = TypeVar("T", *FLOATS, *UNSIGNED, dl.int8, dl.int16, dl.int32, dl.int64)


def reference(x: Any, mask: Any, value: Any) -> Any:
    return np.where(mask, value, x)


@dl.operator("MaskedFill", reference=reference)
def masked_fill(
    x: dl.In[T], mask: dl.In[dl.bool], value: dl.Scalar[T], z: dl.Out[T]
) -> None:
    z.shape = x.shape
    z[...] = dl.where(mask, value, x)
