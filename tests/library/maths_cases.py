"""The inputs and the float64 references by which the maths library is measured.

The tests take few inputs, and tools/maths_errors.py many.
"""

import math

import numpy as np
from function_probes import BINARY, COMPLEX, UNARY
from library_values import complex_of, edges, everything, pairs, probe, ulps, wide

from support.data import random_bits

NAMES = (*UNARY, *BINARY, *COMPLEX)

_NOT_IN_NUMPY = {
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


def float32_inputs(count, seed=0):
    """The edges; of the rest, half are random bits and half lie evenly around 0."""
    generator = np.random.default_rng(seed)
    even = generator.uniform(-1, 1, count // 2) * np.resize(
        [1.2, 4, 11, 105], count // 2
    )
    bits = random_bits(count - even.size, np.float32, seed)
    return np.concatenate([edges(np.float32), bits, even.astype(np.float32)])


def float32_pairs(count):
    """Every pair of edges; of the rest, half are unrelated and half within 2 ** 30."""
    x, y = (float32_inputs(count, seed) for seed in (0, 1))
    generator = np.random.default_rng(2)
    ratio = generator.choice([-1, 1], x.size) * 2 ** generator.uniform(-30, 30, x.size)
    y[::2] = (wide(x) * ratio).astype(np.float32)[::2]
    a, b = pairs(edges(np.float32))
    return np.concatenate([a, x]), np.concatenate([b, y])


def half_pairs(dtype, partners):
    """Every value of a 16-bit type, as each operand, with each of `partners`."""
    x = np.tile(everything(dtype), len(partners))
    y = np.repeat(partners, 2**16)
    return np.concatenate([x, y]), np.concatenate([y, x])


def evaluate(name, soc, *operands):
    """Two operands are the parts of a complex one, whose result is two parts too."""
    if name in COMPLEX:
        z = probe("of_complex", soc)(complex_of(*operands))[COMPLEX.index(name)]
        return z.view(operands[0].dtype).reshape(-1, 2).T
    kind, names = ("unary", UNARY) if name in UNARY else ("binary", BINARY)
    return probe(kind, soc)(*operands, which=names.index(name))


def errors(name, soc, *operands):
    """The error at each input, in ulp."""
    actual = evaluate(name, soc, *operands)
    given = [wide(x) * 1 for x in operands]  # which quiets signalling NaNs
    if name in COMPLEX:
        return _complex_errors(name.removesuffix("(z)"), actual, *given)
    if name == "nextafter":  # which has no meaning outside the operands' own type
        x, y = operands
        return ulps(actual, np.where(x == y, wide(y), wide(np.nextafter(x, y))))
    exact = (_NOT_IN_NUMPY.get(name) or getattr(np, name))(*given)
    scale = np.abs(np.maximum(*given)) if name == "logaddexp" else 0.0
    return ulps(actual, exact, scale)


def _complex_errors(name, actual, a, b):
    exact = getattr(np, name)(np.stack([a, b], axis=-1).view(np.complex128)[:, 0])
    real, imag = exact.real, exact.imag
    # The signs that C99 leaves open.
    if name == "exp":
        is_open = np.isinf(a) & ~np.isfinite(b)
        real = np.where(is_open, np.copysign(real, wide(actual[0])), real)
        imag = np.where(is_open, np.copysign(imag, wide(actual[1])), imag)
    if name == "sqrt":
        imag = np.where(np.isnan(b), np.copysign(imag, wide(actual[1])), imag)
    scale = np.abs(imag) if name == "log" else 0.0
    return np.maximum(ulps(actual[0], real, scale), ulps(actual[1], imag))
