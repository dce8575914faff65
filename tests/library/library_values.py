"""Inputs that cover a type's range, and errors in units in the last place."""

import os
import re
from pathlib import Path

import ml_dtypes
import numpy as np

from support import ROOT
from support.data import random_bits
from support.operators import load

HALVES = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))
FLOATS = (*HALVES, np.dtype(np.float32))
SAMPLES = int(os.environ.get("DSLC_MATHS_SAMPLES", 2**16))


def probe(name, soc, file="function_probes.py"):
    return load(f"{Path(__file__).with_name(file)}:{name}", soc)


def edges(dtype):
    """Zeros, the ends of the subnormal and normal ranges, infinities and NaN."""
    info = ml_dtypes.finfo(dtype)
    least, tiny = float(info.smallest_subnormal), float(info.tiny)
    sizes = [0, least, tiny - least, tiny, 0.5, 1, 2, 3, float(info.max), np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan]).astype(dtype)


def neighbours(values, reach):
    """The values, and the `reach` bit patterns on either side of each."""
    bits = np.dtype(f"i{values.itemsize}")
    steps = np.arange(-reach, reach + 1, dtype=bits)
    return (values.view(bits)[:, None] + steps).view(values.dtype).ravel()


def everything(dtype, seed=0):
    """Each value of a 16-bit type; of float32, the edges and random bit patterns."""
    if np.dtype(dtype).itemsize == 2:
        return np.arange(2**16, dtype=np.uint16).view(dtype)
    return np.concatenate([edges(dtype), random_bits(SAMPLES, dtype, seed)])


def pairs(values):
    """Every ordered pair, as two flat arrays."""
    return np.repeat(values, values.size), np.tile(values, values.size)


def complex_of(real, imag):
    dtype = np.complex64 if real.dtype == np.float32 else ml_dtypes.complex32
    return np.stack([real, imag], axis=-1).view(dtype)[..., 0]


def wide(array):
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return array.astype(np.float64)


def ulps(actual, exact, scale=0.0):
    """Each error in units in the last place; infinite for a wrong sign or NaN.

    Where `scale` is the larger, as when terms of that size cancel, the unit is its.
    """
    info = ml_dtypes.finfo(actual.dtype)
    got, beyond = wide(actual), 2.0**info.maxexp  # an infinity counts as the next power
    with np.errstate(all="ignore"):
        held = np.clip(exact, -beyond, beyond)
        size = np.clip(np.fmax(np.abs(held), scale), float(info.tiny), float(info.max))
        cancels = (exact != 0) & (np.abs(exact) < scale)
        unit = np.ldexp(1.0, np.frexp(size)[1] - 1 - info.nmant)
        error = np.abs(np.clip(got, -beyond, beyond) - held) / unit
    error[(np.signbit(got) != np.signbit(exact)) & ~cancels] = np.inf
    error[np.isinf(exact) & (got != exact)] = np.inf
    error[np.isnan(got) | np.isnan(exact)] = np.inf
    error[np.isnan(got) & np.isnan(exact)] = 0
    return error


def documented(name):
    """From docs/library.md: the bound in float32, then the error in each of FLOATS."""
    page = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    row = re.search(rf"^\| `dl\.{re.escape(name)}` \|[^|]*\|([\d. |]+)\|$", page, re.M)
    return [float(cell) for cell in row[1].split("|") if cell.strip()]


def limit(name):
    return documented(name)[0]


def assert_within(bound, actual, exact, *arguments, scale=0.0):
    error = ulps(actual, exact, scale)
    worst = error.argmax()
    assert error[worst] <= bound, (
        f"at {[each[worst] for each in arguments]}, {actual[worst]!r} is "
        f"{error[worst]:.2f} ulp from {exact[worst]!r}"
    )
