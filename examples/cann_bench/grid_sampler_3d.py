"""Samples volumes at the points of a grid, whose coordinates go from -1 to 1."""

import itertools
from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.float32)
DOMAIN = {"x": (-5, 5), "grid": (-3, 3)}


def reference(
    x: Any, grid: Any, interpolation_mode: str, padding_mode: str, align_corners: bool
) -> Any:
    sizes = np.array(x.shape[:1:-1], grid.dtype)
    if padding_mode == "reflection":
        grid = np.where(abs(grid) > 1, 1 - np.abs(np.abs(grid + 1) % 4 - 2), grid)
    at = grid * ((sizes - align_corners) / 2) + (sizes - 1) / 2
    at = at if padding_mode == "zeros" else np.clip(at, 0, sizes - 1)
    nearest, y = interpolation_mode == "nearest", 0
    batch = np.arange(len(x))[:, None, None, None]
    for step in itertools.product([0] if nearest else [0, 1], repeat=3):
        place = np.rint(at) if nearest else np.floor(at) + step
        inside = ((place >= 0) & (place < sizes)).all(-1, keepdims=True)
        w, h, d = np.moveaxis(np.where(inside, place, 0).astype(int), -1, 0)
        weight = 1 if nearest else (1 - np.abs(at - place)).prod(-1, keepdims=True)
        y = y + np.where(inside, x[batch, :, d, h, w] * weight, 0)
    return np.moveaxis(y, -1, 1)


@dl.operator("GridSampler3D", reference=reference, domain=DOMAIN)
def grid_sampler_3d(
    x: dl.In[F],
    grid: dl.In[F],
    y: dl.Out[F],
    interpolation_mode: Literal["bilinear", "nearest"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = False,
) -> None:
    dl.require(x.ndim == 5 and grid.ndim == 5 and min(x.shape[2:]) > 0)
    dl.require(grid.shape[0] == x.shape[0] and grid.shape[4] == 3)
    nearest, weight = interpolation_mode == "nearest", 1
    places = []
    for axis in range(3):
        size, g = x.shape[2 + axis], grid[..., 2 - axis].astype(dl.float32)
        folded = 1 - abs(abs(g + 1) % 4 - 2)
        g = dl.where((padding_mode == "reflection") & (abs(g) > 1), folded, g)
        at = g * ((size - int(align_corners)) / 2) + (size - 1) / 2
        at = dl.where(padding_mode == "zeros", at, dl.clip(at, 0, size - 1))
        steps = dl.arange(1 if nearest else 2, dtype=dl.float32)
        place = dl.where(nearest, dl.rint(at), dl.floor(at)) + steps.reshape(
            [-1] + [1] * (6 - axis)
        )
        weight = weight * dl.where(nearest, 1, 1 - abs(at - place))
        places.append(dl.where(place < 0, size, place).astype(dl.int32))
    batch = dl.arange(x.shape[0], dtype=dl.int32)[:, None, None, None]
    corners = x[batch, :, places[0], places[1], places[2]]
    mixed = dl.sum(corners * weight[..., None].astype(F, rounded=False), axis=(0, 1, 2))
    y.assign(dl.moveaxis(mixed, -1, 1))
