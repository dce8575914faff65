"""The product along one axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float32, dl.float16)


def reference(x: Any, axes: int, keepdims: int) -> Any:
    return np.prod(x, axis=axes, keepdims=bool(keepdims))


@dl.operator("ReduceProdV2", reference=reference, domain={"x": (0.99, 1.01)})
def reduce_prod_v2(x: dl.In[F], y: dl.Out[F], axes: int = 0, keepdims: int = 1) -> None:
    y.assign(dl.prod(x, axis=axes, keepdims=keepdims))
