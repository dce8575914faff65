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


def test_a_store_that_is_read_and_then_replaced_still_happens(tmp_path):
    body = """
        z[...] = x
        y.assign(z + x)
        z[...] = x * 2
    """
    parameters = "x: dl.In[f32], z: dl.InOut[f32], y: dl.Out[f32]"
    x, z = numbers((3, 50)), numbers((3, 50), seed=1)
    load_text(tmp_path, operator(body, parameters))(x, z, out=(y := np.empty_like(x)))
    np.testing.assert_array_equal([y, z], [x * 2, x * 2])


def test_views_of_views_do_not_multiply_the_loads(tmp_path):
    body = """
        v = x
        for _ in range(8):
            v = v[1:] - v[:-1]
        y.assign(v)
    """
    x = numbers((30, 5))
    got = load_text(tmp_path, operator(body))(x)
    np.testing.assert_array_equal(got, np.diff(x, 8, axis=0))


def test_a_border_is_copied_before_a_later_store_changes_its_source(tmp_path):
    body = """
        padded = dl.pad(x.reshape(-1), (9000, 0), "reflect")
        flat = z.reshape(padded.size)
        flat[...] = padded
        dl.flip(flat)[:9000] = 7
    """
    op = load_text(tmp_path, operator(body, "x: dl.In[f32], z: dl.InOut[f32]"))
    x, z = numbers((12000,)), np.zeros(21000, np.float32)
    op.on_platform(cores=3, ub_bytes=8192, exact_cores=True)(x, z)
    np.testing.assert_array_equal(z[:12000], np.pad(x, (9000, 0), "reflect")[:12000])
    assert np.all(z[12000:] == 7)
