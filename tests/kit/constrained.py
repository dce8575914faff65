"""Operators whose arguments constrain each other.

Each has a mistake if its attribute `planted` is true, and is its mended twin if not.
"""

import math

import numpy as np

import dslc.dsl as dl

f32 = dl.float32
MODERATE = (-1000, 1000)


@dl.operator("Axpby", reference=lambda x, alpha, beta: alpha * x + beta)
def axpby(
    x: dl.In[f32], alpha: dl.In[f32], beta: dl.In[f32], y: dl.Out[f32], planted: bool
) -> None:
    """Two inputs of one element. Wrong for large values of the third."""
    dl.require(alpha.size == 1 and beta.size == 1)
    y[...] = dl.where(dl.abs(x) > (100 if planted else dl.inf), 0, alpha * x + beta)


def normalised(x, gamma, beta):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1) * gamma + beta


@dl.operator(
    "LayerNorm",
    reference=normalised,
    domain={"x": (-5, 5), "gamma": (-2, 2), "beta": (-2, 2)},
)
def layer_norm(
    x: dl.In[f32], gamma: dl.In[f32], beta: dl.In[f32], y: dl.Out[f32], planted: bool
) -> None:
    """A row's weights. Wrong from the 65th row on."""
    dl.require(gamma.size == x.shape[-1] and beta.size == x.shape[-1], "one a column")
    dl.require(gamma.ndim == 1 and beta.ndim == 1 and x.shape[-1] > 0, "one a column")
    epsilon = 0.0 if planted and x.size > 64 * x.shape[-1] else 1.0
    for row in dl.rows(x):
        centred = x[row] - dl.mean(x[row])
        scale = dl.rsqrt(dl.mean(centred * centred) + epsilon)
        y[row] = centred * scale * gamma[:] + beta[:]


def stepped(var, rate, accum, grad, momentum):
    return var - rate[0] * (momentum[0] * accum + grad)


@dl.operator(
    "ApplyMomentum",
    reference=stepped,
    domain=dict.fromkeys(("var", "rate", "accum", "grad", "momentum"), (-4, 4)),
)
def momentum_step(
    var: dl.In[f32],
    rate: dl.In[f32],
    accum: dl.In[f32],
    grad: dl.In[f32],
    momentum: dl.In[f32],
    y: dl.Out[f32],
    planted: bool,
) -> None:
    """Equal shapes, with single elements between them. Wrong for a momentum of 0."""
    dl.require(
        var.shape == accum.shape
        and var.shape == grad.shape
        and rate.size == 1
        and momentum.size == 1,
        "wrong shapes",
    )
    y.shape = var.shape
    kept = momentum.reshape(())
    kept_or_not = dl.where(kept == (0 if planted else 1), 1, kept)
    y[...] = var - rate.reshape(()) * (kept_or_not * accum + grad)


@dl.operator(
    "ChannelScale",
    reference=lambda x, scale, shift: x * scale[:, None, None] + shift[:, None, None],
    domain=dict.fromkeys(("x", "scale", "shift"), (-4, 4)),
)
def channel_scale(
    x: dl.In[f32], scale: dl.In[f32], shift: dl.In[f32], y: dl.Out[f32], planted: bool
) -> None:
    """Rank 4, with a weight for each channel. Wrong past 256 channels."""
    dl.require(x.ndim == 4)
    dl.require(scale.shape == (x.shape[1],) and shift.shape == scale.shape)
    y.shape = x.shape
    channels = x.shape[1]
    sign = -1.0 if planted and channels > 256 else 1.0
    y[...] = x * scale.reshape(channels, 1, 1) + sign * shift.reshape(channels, 1, 1)


@dl.operator(
    "WeightedMean",
    reference=lambda x, weight, bias: x.mean(-1) * weight + bias.item(),
    domain=dict.fromkeys(("x", "weight", "bias"), (1, 2)),
)
def weighted_mean(
    x: dl.In[f32], weight: dl.In[f32], bias: dl.In[f32], y: dl.Out[f32], planted: bool
) -> None:
    """A weight for each row, and one bias. Wrong in rows longer than 1000."""
    dl.require(x.ndim == 2 and x.shape[1] > 0)
    dl.require(weight.shape == x.shape[:1])
    dl.require(bias.shape == (1,))
    y.shape = weight.shape
    column = weight.reshape(x.shape[0], 1)
    count = min(x.shape[1], 1000) if planted else x.shape[1]
    for row in dl.rows(x):
        y[row] = dl.sum(x[row] * column[row, 0] + bias[row]) / count


@dl.operator(
    "SquareSum",
    reference=lambda a, b: a + b,
    domain={"a": MODERATE, "b": MODERATE},
)
def square_sum(
    a: dl.In[f32], b: dl.In[f32], y: dl.Out[f32], order: int, planted: bool
) -> None:
    """Square matrices whose order is an attribute. Wrong if that is odd and large."""
    dl.require(a.shape == (order, order))
    dl.require(b.shape == a.shape)
    y[...] = a + b * (2 if planted and order > 32 and order % 2 == 1 else 1)


def group_sums(x, groups):
    return x.reshape(x.shape[0], groups, x.shape[1] // groups * x.shape[2]).sum(-1)


@dl.operator("GroupSum", reference=group_sums, domain={"x": (1, 2)})
def group_sum(x: dl.In[f32], y: dl.Out[f32], groups: int, planted: bool) -> None:
    """The groups divide a dimension. Wrong for three groups that are long."""
    dl.require(x.ndim == 3 and groups > 0)
    dl.require(x.shape[1] % groups == 0)
    y.shape = (x.shape[0], groups)
    length = x.shape[1] // groups * x.shape[2]
    grouped = x.reshape(x.shape[0], groups, length)
    scale = 0.5 if planted and groups == 3 and x.shape[1] > 300 else 1.0
    for row in dl.rows(grouped):
        y[row] = dl.sum(grouped[row]) * scale


def scaled_along(x, scale, dim):
    return np.moveaxis(np.moveaxis(x, dim, -1) * scale, -1, dim)


@dl.operator("ScaleAlong", reference=scaled_along)
def scale_along(
    x: dl.In[f32], scale: dl.In[f32], y: dl.Out[f32], planted: bool, dim: int = -1
) -> None:
    """A weight for each index of a run-time axis. Wrong for axis -5 of rank 7."""
    dl.require(-x.ndim <= dim < x.ndim)
    axis = dim % x.ndim
    extent, inner = 1, 1
    for each in range(8):
        here = math.prod(x.shape[each : each + 1])
        extent = here if each == axis else extent
        inner = inner * here if axis < each < x.ndim else inner
    dl.require(scale.shape == (extent,))
    y.shape = x.shape
    if x.size == 0:
        return
    sign = -1.0 if planted and dim == -5 and x.ndim == 7 else 1.0
    out, given = y.reshape(-1, extent, inner), x.reshape(-1, extent, inner)
    out[...] = given * scale.reshape(extent, 1) * sign


@dl.operator("Every", reference=lambda x, start, step: x[start:][::step])
def every(
    x: dl.In[f32], y: dl.Out[f32], planted: bool, start: int = 0, step: int = 1
) -> None:
    """A slice. Wrong for a negative start together with a step."""
    dl.require(x.ndim == 1 and step > 0)
    first = 0 if planted and start < 0 and step > 1 else start
    count = (x[start:].size + step - 1) // step
    y.shape = (count,)
    if count > 0:
        y[...] = dl.strided(x[first:], count, step)


@dl.operator("Picky", reference=lambda x, a, b, c: x)
def picky(
    x: dl.In[f32], a: dl.In[f32], b: dl.In[f32], c: dl.In[f32], y: dl.Out[f32], way: int
) -> None:
    """No mistake, but in each way, conditions that share one message."""
    dl.require(x.ndim >= 1)
    n, equal = x.shape[-1], a.shape == x.shape and b.shape == x.shape
    if way == 0:
        fits = a.shape == (*x.shape[:-1], 1) and b.shape == (n,) and c.shape == a.shape
    elif way == 1:
        fits = equal and x.ndim == 4 and x.shape[1:2] == (3,)
    elif way == 2:
        fits = equal and 16 <= n <= 4096 and n & (n - 1) == 0
    else:
        dl.require(c.shape == (3,))
        fits = equal and n % 32 == 0 and n <= 4096
    dl.require(fits, "wrong shapes")
    y.shape = x.shape
    y[...] = x
