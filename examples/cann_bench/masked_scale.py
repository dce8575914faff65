"""`x` times a mask of any type, times a number."""

from typing import Any, TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
M = TypeVar("M", dl.int8, dl.uint8, dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, mask: Any, scale: float) -> Any:
    return x * mask * scale


@dl.operator("MaskedScale", reference=reference)
def masked_scale(x: dl.In[F], mask: dl.In[M], y: dl.Out[F], scale: float = 1.0) -> None:
    y.assign((x.astype(dl.float32) * mask.astype(dl.float32) * scale).astype(F))
