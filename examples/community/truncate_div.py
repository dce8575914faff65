"""`x1 / x2`, rounded towards 0. Integers are exact, and give 0 for a divisor of 0."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

BF16, F16, F32, I32 = dl.bfloat16, dl.float16, dl.float32, dl.int32
OTHERS = (dl.uint8, dl.int8, dl.int64, dl.int16)
A = TypeVar("A", BF16, F16, F32, I32, *OTHERS)
B = TypeVar("B", BF16, F16, F32, I32, *OTHERS)
Y = TypeVar("Y", BF16, F16, F32, I32, *OTHERS)
PAIRS = [(BF16, BF16), (F16, F16), (F16, F32), (F32, F16), (F32, F32), (F32, I32)]
PAIRS += [(I32, I32), (I32, F32), *((each, each) for each in OTHERS)]
ROWS = [(a, b, a if a is b else F32) for a, b in PAIRS]


def reference(x1: Any, x2: Any) -> Any:
    floats = [x.dtype for x in (x1, x2) if x.dtype.kind == "f"]
    if floats:  # an integer takes the type of the float beside it
        return np.trunc(np.divide(x1, x2, dtype=floats[0]))
    return (x1 - np.fmod(x1, x2)) // x2


@dl.operator("TruncateDiv", reference=reference, dtypes=ROWS)
def truncate_div(x1: dl.In[A], x2: dl.In[B], y: dl.Out[Y]) -> None:
    if y.dtype in (BF16, F16, F32):
        y.assign(dl.trunc(x1.astype(F32) / x2.astype(F32)).astype(y.dtype))
    else:
        floor, rest = dl.divmod(x1, x2)
        y.assign(dl.where((rest != 0) & ((x1 < 0) ^ (x2 < 0)), floor + 1, floor))
