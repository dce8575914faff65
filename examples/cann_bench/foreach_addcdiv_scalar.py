"""`x1 + x2 / x3 * scalar`, for each tensor of three lists."""

from typing import Any, TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x1: Any, x2: Any, x3: Any, scalar: float) -> Any:
    return [a + b / c * scalar for a, b, c in zip(x1, x2, x3)]


@dl.operator("ForeachAddcdivScalar", reference=reference)
def foreach_addcdiv_scalar(
    x1: list[dl.In[F]],
    x2: list[dl.In[F]],
    x3: list[dl.In[F]],
    y: list[dl.Out[F]],
    scalar: float,
) -> None:
    y.assign([a + b / c * scalar for a, b, c in zip(x1, x2, x3)])
