"""The SiLU of one half of an axis, times the other half."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(input: Any, dim: int) -> Any:
    gate, value = np.split(input, 2, dim)
    return gate / (1 + np.exp(-gate)) * value


@dl.operator("SwiGlu", reference=reference)
def swi_glu(input: dl.In[F], output: dl.Out[F], dim: int = -1) -> None:
    gate, value = dl.split(input, 2, dim)
    output.assign(gate * dl.sigmoid(gate) * value)
