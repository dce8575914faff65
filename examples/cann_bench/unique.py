"""The distinct elements in order and, if asked, where among them each element is."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar(
    "T", dl.int8, dl.uint8, dl.int32, dl.int64, dl.float16, dl.float32, dl.bfloat16
)


def reference(x: Any, return_inverse: bool) -> Any:
    """Every NaN is distinct. Of 0 and -0, the first stands for both."""
    _, firsts, inverse = np.unique(x, True, True, equal_nan=False)
    return x.flat[firsts], inverse.reshape(x.shape) if return_inverse else np.zeros(0)


@dl.operator("Unique", reference=reference)
def unique(
    x: dl.In[T], y: dl.Out[T], inverse: dl.Out[dl.int64], return_inverse: bool = False
) -> None:
    order = dl.argsort(x, None)
    ordered = dl.take(x, order)
    head = dl.ones(min(x.size, 1), dl.bool)
    is_first = dl.concatenate((head, ordered[1:] != ordered[:-1]))
    y.assign(ordered[is_first])
    if return_inverse:
        ranks = dl.cumsum(is_first.astype(dl.int32)) - 1
        back = dl.argsort(order.astype(dl.int32)).reshape(x.shape)
        inverse.assign(ranks[back].astype(dl.int64))
    else:
        inverse.assign(dl.zeros(0, dl.int64))
