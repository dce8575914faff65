"""`base` to the power `scale * x + shift`. A base that is not positive stands for e."""

import math
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, base: float, scale: float, shift: float) -> Any:
    return np.exp((scale * x + shift) * (np.log(base) if base > 0 else 1))


@dl.operator("Exp", reference=reference)
def exp(
    x: dl.In[F],
    y: dl.Out[F],
    base: float = -1.0,
    scale: float = 1.0,
    shift: float = 0.0,
) -> None:
    y.assign(dl.exp((scale * x + shift) * (math.log(base) if base > 0 else 1.0)))
