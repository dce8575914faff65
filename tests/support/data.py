"""Test data, and comparison bit for bit."""

import numpy as np


def random_bits(shape, dtype, seed=0):
    """Uniform bit patterns: NaNs with payloads, infinities and subnormals included."""
    dtype = np.dtype(dtype)
    size = int(np.prod(shape)) * dtype.itemsize
    words = np.random.default_rng(seed).bit_generator.random_raw(size // 8 + 1)
    return words.view(np.uint8)[:size].view(dtype).reshape(shape)


def assert_same_bits(actual, expected):
    """Unlike ==, tells -0 from +0 and one NaN from another."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    bits = f"u{actual.dtype.itemsize}"
    got, wanted = (np.ravel(array).view(bits) for array in (actual, expected))
    wrong = np.flatnonzero(got != wanted)
    assert wrong.size == 0, (
        f"{wrong.size} of {got.size} elements differ; the first, at {wrong[0]}, "
        f"is {got[wrong[0]]:#x} and should be {wanted[wrong[0]]:#x}"
    )
