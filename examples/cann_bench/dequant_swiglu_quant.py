"""SwiGLU of the halves of each row, as int8. Integers are first scaled to floats."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int32, dl.float16, dl.bfloat16)
DOMAIN = dict.fromkeys(("weight_scale", "activation_scale", "quant_scale"), (-9, 9))


def reference(
    x: Any,
    weight_scale: Any,
    activation_scale: Any,
    quant_scale: Any,
    activate_left: bool,
) -> Any:
    if weight_scale is not None:
        x = x * weight_scale * activation_scale[..., None]
    gate, value = np.split(x, 2, -1)[:: 1 if activate_left else -1]
    z = gate / (1 + np.exp(-gate)) * value * (1 if quant_scale is None else quant_scale)
    step = np.maximum(np.abs(z).max(-1) / 127, 1e-12)
    return np.rint(z / step[..., None]), step


@dl.operator("DequantSwigluQuant", reference=reference, domain=DOMAIN)
def dequant_swiglu_quant(
    x: dl.In[T],
    weight_scale: dl.In[dl.float32] | None,
    activation_scale: dl.In[dl.float32] | None,
    quant_scale: dl.In[dl.float32] | None,
    y: dl.Out[dl.int8],
    scale: dl.Out[dl.float32],
    activate_left: bool = False,
) -> None:
    wide, half = x.astype(dl.float32), x.shape[-1] // 2
    dl.require(x.shape[-1] == 2 * half)
    if T is dl.int32:
        dl.require(weight_scale is not None and activation_scale is not None)
        wide = wide * weight_scale * activation_scale[..., None]
    else:
        dl.require(weight_scale is None and activation_scale is None)
    at = 0 if activate_left else half
    gate, value = wide[..., at : at + half], wide[..., half - at : 2 * half - at]
    z = gate * dl.sigmoid(gate) * value
    z = z if quant_scale is None else z * quant_scale
    step = dl.maximum(dl.max(dl.abs(z), axis=-1, keepdims=True) / 127, 1e-12)
    y.assign(dl.rint(z / step).astype(dl.int8))
    scale.shape = z.shape[:-1]
    scale.reshape(step.shape)[...] = step
