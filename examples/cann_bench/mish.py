"""`x * tanh(softplus(x))`."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any) -> Any:
    return x * np.tanh(np.logaddexp(0, x))


@dl.operator("Mish", reference=reference)
def mish(x: dl.In[F], y: dl.Out[F]) -> None:
    e = dl.exp(dl.minimum(x, 20))  # past that, the tanh rounds to 1
    grown = e * (e + 2)
    y.assign(x * (grown / (grown + 2)))
