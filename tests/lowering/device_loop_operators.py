"""Operators whose loops test data on the device."""

import dslc.dsl as dl

f32, i32 = dl.float32, dl.int32


@dl.operator("Collatz")
def collatz(
    x: dl.In[i32], y: dl.Out[i32], turns: dl.Out[dl.int64], most: int = 1000
) -> None:
    """Numbers of the host become arrays, and the condition mixes both."""
    count, done = 0, False
    while count < most and not done:
        x = dl.where(x <= 1, x, dl.where((x & 1) == 0, x >> 1, 3 * x + 1))
        count += 1
        done = dl.all(x <= 1)
    y.assign(x)
    turns.assign(count)


@dl.function
def halved(v: dl.Value, bound: dl.Value) -> dl.Value:
    while dl.any(v > bound):
        v = dl.where(v > bound, v * 0.5, v)
    return v


@dl.operator("Nested")
def nested(x: dl.InOut[f32], limit: dl.In[f32], rounds: int) -> None:
    """A loop of the host, in it two of the device, and in those one of the host."""
    bound = limit
    for _ in range(rounds):
        while x[0] < bound:
            x[...] = dl.cumsum(halved(x * 3, 1000.0))
        bound = bound * 2


@dl.operator("Endless")
def endless(x: dl.In[f32], y: dl.Out[f32]) -> None:
    while dl.any(x != 0):
        x = -x
    y.assign(x)
