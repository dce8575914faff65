"""Operators with every kind of parameter, for the tests of each route."""

from typing import Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.float32)
f32 = dl.float32


def blended(x, bias, fill, borders, *, mode, order, gains, flips, scale):
    kept = np.transpose(x, order)[borders[0] : x.shape[order[0]] - borders[1]]
    kept = np.flip(kept, [axis for axis, flip in enumerate(flips) if flip])
    kept = kept * sum(gains or [1]) * (1 if scale is None else scale)
    kept = kept if bias is None else kept + bias
    return {"keep": kept, "clip": np.maximum(kept, fill), "fill": kept * 0 + fill}[mode]


@dl.operator("Blend", reference=blended, aclnn="BlendForward")
def blend(
    x: dl.In[F],
    bias: dl.In[F] | None,
    fill: dl.Scalar[F],
    borders: dl.HostIn[dl.int64],
    y: dl.Out[F],
    mode: Literal["keep", "clip", "fill"] = "clip",
    order: list[int] = (1, 0),
    gains: list[float] | None = None,
    flips: list[bool] = (),
    scale: float | None = None,
) -> None:
    """One parameter of each kind but the tensor list."""
    before, after = borders
    dl.require(before >= 0 and after >= 0)
    turned = dl.transpose(x, order)
    dl.require(before + after <= turned.shape[0])
    kept = turned[before : turned.shape[0] - after]
    kept = dl.flip(kept, [axis for axis, flip in enumerate(flips) if flip])
    gain = 1.0 if gains is None else sum(gains)
    kept = kept * (gain if scale is None else gain * scale)
    if bias is not None:
        kept = kept + bias
    if mode == "keep":
        y.assign(kept)
    else:
        y.assign(dl.maximum(kept, fill) if mode == "clip" else kept * 0 + fill)


@dl.operator(
    "ForeachLerp",
    reference=lambda xs, ends, weights: [
        x + w * (end - x) for x, end, w in zip(xs, ends, weights, strict=True)
    ],
)
def foreach_lerp(
    xs: list[dl.In[F]], ends: list[dl.In[F]], ys: list[dl.Out[F]], weights: list[float]
) -> None:
    for x, end, y, weight in zip(xs, ends, ys, weights):
        dl.require(x.shape == end.shape)
        y.assign(x + weight * (end - x))


@dl.operator(
    "ForeachUnit",
    reference=lambda xs: (
        [x / np.sqrt(np.sum(x * x)) for x in xs],
        sum(map(np.sum, xs)),
    ),
)
def foreach_unit(
    xs: list[dl.In[f32]], ys: list[dl.Out[f32]], total: dl.Out[f32]
) -> None:
    """Steps that reduce, and a total that goes from one to the next."""
    for x, y in zip(xs, ys):
        y.assign(x / dl.sqrt(dl.sum(x * x)))
    total.assign(sum(dl.sum(x) for x in xs))


@dl.operator(
    "Cut", reference=lambda x, sizes, axis: np.split(x, np.cumsum(sizes), axis)[:-1]
)
def cut(x: dl.In[F], ys: list[dl.Out[F]], sizes: list[int], axis: int = 0) -> None:
    """Pieces of these sizes, from the front."""
    dl.require(all(0 <= size <= x.shape[axis] for size in sizes))
    ys.length = len(sizes)
    start = 0
    for y, size in zip(ys, sizes):
        y.assign(dl.slice_axis(x, axis, start, start + size))
        start += size


@dl.operator("ForeachScale", reference=lambda xs, by: [x * by for x in xs])
def foreach_scale(xs: list[dl.InOut[F]], by: dl.Scalar[F]) -> None:
    for x in xs:
        x[...] *= by


@dl.operator(
    "Widen",
    reference=lambda x, shift: x + shift,
    dtypes=[(dl.float16, dl.int8, dl.float32), (dl.float32, dl.int32, dl.float32)],
)
def widen(x: dl.In[F], shift: dl.In, y: dl.Out) -> None:
    y.assign(x.astype(y.dtype) + shift.astype(y.dtype))
