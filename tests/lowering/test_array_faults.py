"""Array programs that are easy to compile wrongly. Random programs found most."""

import numpy as np
from lowering_support import load_text, operator
from test_arrays import by_numpy, numbers

IN_PLACE = "x: dl.InOut[f32]"


def test_a_core_reads_no_gap_that_another_updates_in_place(tmp_path, soc):
    body = "x[...] = x - dl.max(x, axis=0, keepdims=True)"
    op = load_text(tmp_path, operator(body, IN_PLACE), soc)
    for shape, ub_bytes in [((55, 2), 4096), ((64, 4), 4096), ((300, 3), 24576)]:
        x, small = numbers(shape), op.on_platform(
            cores=5, ub_bytes=ub_bytes, exact_cores=True
        )
        np.testing.assert_array_equal(small(x.copy()), by_numpy(body, x=x))
