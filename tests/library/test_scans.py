"""Running sums, products and extremes, against NumPy."""

import numpy as np
import pytest

from support import A2, A950
from support.operators import load, shrunk, write

SOURCE = """
    import dslc.dsl as dl

    @dl.operator("Scans")
    def scans(
        x: dl.In[dl.{0}], sums: dl.Out[dl.{0}], products: dl.Out[dl.{0}],
        most: dl.Out[dl.{0}], least: dl.Out[dl.{0}], axis: int,
    ) -> None:
        sums.assign(dl.cumsum(x, axis))
        products.assign(dl.cumprod(dl.sign(x), axis=axis))
        most.assign(dl.cummax(x + 1, axis))
        least.assign(dl.cummin(x.T))
"""
CALLS = [((3, 1001), -1), ((130, 41), 0), ((5, 33, 7), 1), ((4, 1), 1), ((0, 3), 0)]


@pytest.mark.parametrize("soc, dtype", [(A2, "float16"), (A950, "int64")])
def test_scans(tmp_path, soc, dtype):
    op = load(write(tmp_path / "scans.py", SOURCE.format(dtype)), soc)
    for shape, axis in CALLS:
        x = np.random.default_rng(0).choice([-999, -3, 2, 1001], shape).astype(dtype)
        if dtype == "float16":
            x.flat[1500:1501] = np.nan
        with np.errstate(all="ignore"):
            expected = (
                np.cumsum(x, axis, "f8").astype(dtype),  # a half is rounded only once
                np.cumprod(np.sign(x), axis),
                np.maximum.accumulate(x + 1, axis),
                np.minimum.accumulate(x.T.ravel()),
            )
        for chip in (op, shrunk(op, 3, 24576)):
            for ours, theirs in zip(chip(x, axis=axis), expected, strict=True):
                np.testing.assert_array_equal(ours, theirs, strict=True)
