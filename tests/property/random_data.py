"""Random arrays: `tame` ones sum exactly, and `wild` ones hold every kind of value."""

import math

import numpy as np
from model_values import FLOATS, PARTS, numpy_dtype

STYLES = ("tame", "normal", "normal", "wild", "wild")
_SPECIAL = (
    *(0.0, -0.0, math.inf, -math.inf, math.nan, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -0.3),
    *(127.5, -128.5, 255.9, 32767.5, -32769.0, 65504.0, 65535.5, 2.0**31, -(2.0**31)),
    *(2.0**63, -(2.0**63), 2.0**23 + 1, 6e-8, 1e-40, 3e38, 88.8, -100.0),
)


def random_array(generator, style, dtype, shape):
    count = math.prod(shape)
    if dtype in PARTS:
        pairs = random_array(generator, style, PARTS[dtype], (2 * count,))
        return pairs.view(numpy_dtype(dtype)).reshape(shape)
    held = numpy_dtype(dtype)
    if dtype == "bool":
        return np.array(generator.random(shape) < generator.choice([0, 0.5, 0.5, 1]))
    bits = generator.integers(0, 256, count * held.itemsize, np.uint8).view(held)
    if dtype in (*FLOATS, "float64"):
        plain = generator.normal(0, 3, count)
        plain = (np.rint(plain * 2) / 2 if style == "tame" else plain).astype(held)
        special = generator.choice(_SPECIAL, count).astype(held)
    else:
        least, most = np.iinfo(held).min, np.iinfo(held).max
        plain = generator.integers(max(least, -9), 10, count).astype(held)
        if style == "normal":
            plain = bits >> generator.integers(0, 8 * held.itemsize, count).astype(held)
        ends = np.array([least, least + 1, 0, 1, most - 1, most], held)
        special = generator.choice(ends, count)
    if style == "wild":
        source = generator.integers(0, 3, count)
        plain[source == 1], plain[source == 2] = bits[source == 1], special[source == 2]
    return plain.reshape(shape)
