"""Turns pairs of a query's and a key's features by the angle of their position.

Their axes are batch, position, head and feature; with `layout` 1, head comes second. A
pair is a feature of each half, or two neighbours.
"""

from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(query: Any, key: Any, cos: Any, sin: Any, **given: Any) -> Any:
    c, s = (np.expand_dims(each, -3 if given["layout"] else -2) for each in (cos, sin))
    half = c.shape[-1]
    real, imag = np.s_[..., :half], np.s_[..., half:]
    if given["rotaryMode"] == "interleaved":
        real, imag = np.s_[..., 0::2], np.s_[..., 1::2]
    results = query.copy(), key.copy()
    for x in results:
        x[real], x[imag] = x[real] * c - x[imag] * s, x[imag] * c + x[real] * s
    return results


@dl.operator("ApplyRotaryPosEmb", reference=reference)
def apply_rotary_pos_emb(
    query: dl.In[F],
    key: dl.In[F],
    cos: dl.In[F],
    sin: dl.In[F],
    query_out: dl.Out[F],
    key_out: dl.Out[F],
    layout: int = 0,
    rotaryMode: Literal["half", "interleaved"] = "half",
) -> None:
    dl.require(layout in (0, 1) and cos.ndim in (2, 3) and sin.shape == cos.shape)
    c, s = [dl.expand_dims(each, -2 - layout) for each in (cos, sin)]
    step, second = (1, cos.shape[-1]) if rotaryMode == "half" else (2, 1)
    for x, out in ((query, query_out), (key, key_out)):
        dl.require(x.ndim == 4 and x.shape[-1] == 2 * cos.shape[-1])
        out.shape = x.shape
        a, b = x[..., : x.shape[-1] - second : step], x[..., second::step]
        out[..., : x.shape[-1] - second : step] = a * c - b * s
        out[..., second::step] = b * c + a * s
