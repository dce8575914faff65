"""Gates values by how well keys match hidden states, and adds a causal convolution.

`conv_state` holds what came before the first position, and the second output the same
for the next call.
"""

import math
from typing import Any

import numpy as np

import dslc.dsl as dl

Half, Full = dl.In[dl.bfloat16], dl.In[dl.float32]
DOMAIN = {
    "value": lambda s: (s[0], s[1], s[3]),
    "norm1_weight": lambda s: s[2:],
    "norm2_weight": lambda s: s[2:],
    "conv_norm_weight": lambda s: s[2:],
    "conv_weight": lambda s: (s[2] * s[3], 1, 3),
    "conv_state": lambda s: (s[0], s[2] * s[3], 4),
    "hc_mult": lambda s: s[2],
    "hidden_size": lambda s: s[3],
    "kernel_size": [3],
    "dilation": [2],
    "norm_eps": (1e-6, 1e-3),
}


def reference(
    keys: Any, hidden_states: Any, value: Any, *more: Any, **given: Any
) -> Any:
    first, second, third, taps, state = more
    (batch, length, heads, size), gap = keys.shape, given["dilation"]

    def unit(x: Any) -> Any:
        return x / np.sqrt(np.mean(x * x, -1, keepdims=True) + given["norm_eps"])

    match = np.sum(unit(keys) * first * unit(hidden_states) * second, -1) / size**0.5
    root = np.sqrt(np.maximum(abs(match), 1e-6)) * np.sign(match)
    gated = value[:, :, None] / (1 + np.exp(-root[..., None]))
    new = (unit(gated) * third).reshape(batch, length, heads * size).swapaxes(1, 2)
    if state is None:
        kept = (given["kernel_size"] - 1) * gap
        state = np.zeros((batch, heads * size, kept), new.dtype)
    past = np.concatenate([state, new], 2)
    z = sum(
        past[..., k * gap :][..., :length] * tap
        for k, tap in enumerate(np.moveaxis(taps, 2, 0))
    )
    z = z.swapaxes(1, 2).reshape(keys.shape)
    return gated + z / (1 + np.exp(-z)), past[..., length:]


@dl.function
def unit(x: dl.Value, epsilon: dl.Value) -> dl.Value:
    wide = x.astype(dl.float32)
    return wide * dl.rsqrt(dl.mean(wide * wide, axis=-1, keepdims=True) + epsilon)


@dl.operator("EngramGateFusion", reference=reference, domain=DOMAIN)
def engram_gate_fusion(
    keys: Half,
    hidden_states: Half,
    value: Half,
    norm1_weight: Full,
    norm2_weight: Full,
    conv_norm_weight: Full,
    conv_weight: Full,
    conv_state: Half | None,
    output: dl.Out[dl.bfloat16],
    conv_state_out: dl.Out[dl.bfloat16],
    hc_mult: int = 4,
    hidden_size: int = 1024,
    kernel_size: int = 4,
    dilation: int = 3,
    norm_eps: float = 1e-5,
) -> None:
    batch, length, heads, size = keys.shape
    dl.require(
        (heads, size) == (hc_mult, hidden_size) and min(kernel_size, dilation) > 0
    )
    dl.require(
        hidden_states.shape == keys.shape and value.shape == (batch, length, size)
    )
    dl.require(conv_weight.shape == (heads * size, 1, kernel_size))
    both = (
        unit(keys, norm_eps)
        * norm1_weight
        * (unit(hidden_states, norm_eps) * norm2_weight)
    )
    match = dl.sum(both, axis=-1, keepdims=True) / math.sqrt(size)
    gate = dl.sigmoid(dl.sqrt(dl.maximum(dl.abs(match), 1e-6)) * dl.sign(match))
    gated = gate * value[:, :, None].astype(dl.float32)
    kept = (kernel_size - 1) * dilation
    state = dl.zeros((batch, kept, heads, size))
    if conv_state is not None:
        dl.require(conv_state.shape == (batch, heads * size, kept))
        state = dl.moveaxis(conv_state.reshape(batch, heads, size, kept), 3, 1).astype(
            dl.float32
        )
    past = dl.concatenate((state, unit(gated, norm_eps) * conv_norm_weight), axis=1)
    windows = dl.sliding_window_view(past, kept + 1, 1)[..., ::dilation]
    z = dl.sum(windows * conv_weight.reshape(heads, size, kernel_size), axis=-1)
    output.assign((gated + z * dl.sigmoid(z)).astype(dl.bfloat16))
    conv_state_out.shape = (batch, heads * size, kept)
    last = dl.moveaxis(past[:, length:], 1, 3).astype(dl.bfloat16)
    conv_state_out.reshape(last.shape)[...] = last
