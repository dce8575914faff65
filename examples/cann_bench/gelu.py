"""`x` times the normal distribution function at `x`, exact or by way of tanh."""

import math
from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
# (1 + tanh(u)) / 2 is the sigmoid of 2 * u.
STEEPNESS, CUBIC = 2 * math.sqrt(2 / math.pi), 0.044715


def reference(x: Any, approximate: str) -> Any:
    if approximate == "tanh":
        return x / (1 + np.exp(-STEEPNESS * (x + CUBIC * x**3)))
    return x * np.vectorize(math.erfc, [float])(-x / math.sqrt(2)) / 2


@dl.operator("Gelu", reference=reference)
def gelu(
    x: dl.In[F], y: dl.Out[F], approximate: Literal["none", "tanh"] = "none"
) -> None:
    if approximate == "tanh":
        y.assign(x * dl.sigmoid(STEEPNESS * (x + CUBIC * x**3)))
    else:
        y.assign(x * 0.5 * dl.erfc(x * -math.sqrt(0.5)))
