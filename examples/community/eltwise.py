"""The product, weighted sum or maximum of a list of tensors, by `mode`."""

import math
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
PRODUCT, SUM, MAX = range(3)


def reference(inputs: Any, mode: int, coeff: Any) -> Any:
    if mode == SUM:
        return sum(c * x for c, x in zip(coeff or [1] * len(inputs), inputs))
    return (np.prod if mode == PRODUCT else np.max)(inputs, axis=0)


@dl.operator("Eltwise", reference=reference, soc="Ascend950PR")
def eltwise(
    inputs: list[dl.In[F]], out: dl.Out[F], mode: int, coeff: list[float] = ()
) -> None:
    dl.require(mode in (PRODUCT, SUM, MAX))
    dl.require(
        all(x.shape == inputs[0].shape for x in inputs), "`inputs` need one shape"
    )
    if mode == SUM and coeff:
        out.assign(sum(c * x for c, x in zip(coeff, inputs)))
    elif mode == SUM:
        out.assign(sum(inputs))
    else:
        out.assign(math.prod(inputs) if mode == PRODUCT else max(inputs))
