"""Operators that are right if `mistake` is 0, and otherwise wrong in one situation."""

from typing import Literal

import numpy as np

import dslc.dsl as dl

f32 = dl.float32
ONE_STRING, IF_ABSENT, ONE_PADDING, NO_SCALE = 1, 2, 3, 4
LAST_TENSOR, AFTER_AN_EMPTY_ONE, LONGEST_LIST, LARGE_AFTER_SMALL = 1, 2, 3, 4


def bordered(x, bias, by, pads, mode, scale):
    kept = np.pad(x, [(0, 0), pads]) * by * (1 if scale is None else scale)
    return kept + {"low": 1, "none": 2, "a b": 3}[mode] + (0 if bias is None else bias)


@dl.operator("Border", reference=bordered, domain={"mistake": [0]})
def border(
    x: dl.In[f32],
    bias: dl.In[f32] | None,
    by: dl.Scalar[f32],
    pads: dl.HostIn[dl.int32],
    y: dl.Out[f32],
    mode: Literal["low", "none", "a b"] = "low",
    scale: float | None = None,
    mistake: int = 0,
) -> None:
    dl.require(x.ndim == 2)
    left, right = pads
    is_wrong = (
        (mistake == ONE_STRING and mode == "a b")
        or (mistake == IF_ABSENT and bias is None)
        or (mistake == ONE_PADDING and left == 0 and right > 0)
        or (mistake == NO_SCALE and scale is None)
    )
    shift = (1.0 if mode == "low" else 2.0 if mode == "none" else 3.0) + is_wrong
    gain = 1.0 if scale is None else scale
    kept = dl.pad(x, ((0, 0), (left, right))) * by * gain + shift
    if bias is None:
        y.assign(kept)
    else:
        dl.require(bias.shape == (kept.shape[1],) or (bias.size == 1 and bias.ndim < 2))
        y.assign(kept + bias)


@dl.operator(
    "Shifted",
    reference=lambda xs, ends, shifts: [
        x + end + shift for x, end, shift in zip(xs, ends, shifts, strict=True)
    ],
    domain={"mistake": [0]},
)
def shifted(
    xs: list[dl.In[f32]],
    ends: list[dl.In[f32]],
    ys: list[dl.Out[f32]],
    shifts: list[float],
    count: int = 1,
    mistake: int = 0,
) -> None:
    dl.require(count == len(xs))
    at, before = 0, 1
    for x, end, y, shift in zip(xs, ends, ys, shifts):
        dl.require(x.shape == end.shape)
        is_wrong = (
            (mistake == LAST_TENSOR and at == count - 1 and at > 0)
            or (mistake == AFTER_AN_EMPTY_ONE and before == 0)
            or (mistake == LONGEST_LIST and at == 255)
            or (mistake == LARGE_AFTER_SMALL and at > 0 and x.size > 100 * before > 0)
        )
        y.assign(x + end + (shift + is_wrong))
        at, before = at + 1, x.size
