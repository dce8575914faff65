"""Each row as int8, with the step that takes its largest size to 127."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

H = TypeVar("H", dl.float16, dl.bfloat16)


def reference(x: Any) -> Any:
    step = np.maximum(np.abs(x).max(-1), 1e-12) / 127
    return np.rint(x / step[..., None]), step


@dl.operator("DynamicQuant", reference=reference)
def dynamic_quant(x: dl.In[H], y: dl.Out[dl.int8], scale: dl.Out[dl.float32]) -> None:
    wide = x.astype(dl.float32)
    step = dl.maximum(dl.max(dl.abs(wide), axis=-1, keepdims=True), 1e-12) / 127
    y.assign(dl.rint(wide / step).astype(dl.int8))
    scale.shape = x.shape[:-1]
    scale.reshape(step.shape)[...] = step
