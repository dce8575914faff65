"""A sum, and its RMS norm as int8 with a step for each row."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

H = TypeVar("H", dl.float16, dl.bfloat16)


def reference(x1: Any, x2: Any, gamma: Any, epsilon: float) -> Any:
    x = x1 + x2
    unit = x / np.sqrt(np.mean(x * x, -1, keepdims=True) + epsilon) * gamma
    step = np.maximum(np.abs(unit).max(-1), 1e-12) / 127
    return np.rint(unit / step[..., None]), x, step


@dl.operator(
    "AddRmsNormDynamicQuant", reference=reference, domain={"epsilon": (1e-6, 1e-3)}
)
def add_rms_norm_dynamic_quant(
    x1: dl.In[H],
    x2: dl.In[H],
    gamma: dl.In[H],
    y: dl.Out[dl.int8],
    xOut: dl.Out[H],
    scaleOut: dl.Out[dl.float32],
    epsilon: float = 1e-6,
) -> None:
    dl.require(x2.shape == x1.shape and gamma.shape == x1.shape[-1:])
    x = (x1 + x2).astype(dl.float32)
    unit = x * dl.rsqrt(dl.mean(x * x, axis=-1, keepdims=True) + epsilon)
    unit *= gamma.astype(dl.float32)
    step = dl.maximum(dl.max(dl.abs(unit), axis=-1, keepdims=True), 1e-12) / 127
    y.assign(dl.rint(unit / step).astype(dl.int8))
    xOut.assign(x.astype(H))
    scaleOut.shape = x.shape[:-1]
    scaleOut.reshape(step.shape)[...] = step
