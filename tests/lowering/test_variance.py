"""A variance that streams takes one pass, and keeps its digits on awkward data."""

import numpy as np
from lowering_support import load_text, operator

from support.operators import shrunk

BODY = """
v.assign(dl.var(x, axis=dim, keepdims=True))
m.assign(dl.mean(x, axis=dim, keepdims=True))
w.assign(dl.var(x[:3], ddof=1))
"""
PARAMETERS = "x: dl.In[f32], v: dl.Out[f32], m: dl.Out[f32], w: dl.Out[f32], dim: int"
COLUMNS = 4099


def awkward_rows():
    noise = np.random.default_rng(0).standard_normal(COLUMNS)
    at = np.arange(COLUMNS)
    rows = [
        1e6 + noise,  # a large mean
        1e6 + noise + 1e3 * (at < COLUMNS / 16),  # a start that is unlike the rest
        1e6 + at,
        noise + 1e6 * (at == 0),
        np.full(COLUMNS, 0.1),
        *(np.where(at == i, bad, noise) for i in (0, 4000) for bad in (np.inf, np.nan)),
    ]
    return np.array(rows, np.float32)


def test_awkward_rows_keep_their_digits(tmp_path, soc):
    op = shrunk(load_text(tmp_path, operator(BODY, PARAMETERS), soc), 3, 8192)
    for x, dim in [(awkward_rows(), 1), (awkward_rows()[:5].T.copy(), 0)]:
        assert op.plan(x, dim=dim)[0].layout == "long rows"
        exact = x.astype(np.float64)
        with np.errstate(invalid="ignore"):
            expected = exact.var(dim, keepdims=True), exact.mean(dim, keepdims=True)
        v, m, w = op(x, dim=dim)
        np.testing.assert_allclose(v, expected[0], rtol=1e-5, atol=1e-20)
        np.testing.assert_allclose(m, expected[1], rtol=1e-5)
        np.testing.assert_allclose(w, exact[:3].var(ddof=1), rtol=1e-5)
    v, m, _ = op(np.float32([[3e38] + [1] * (COLUMNS - 1)]), dim=1)
    assert v == np.inf
    np.testing.assert_allclose(m, 3e38 / COLUMNS, rtol=1e-5)


def test_the_data_are_read_once(tmp_path):
    op = load_text(tmp_path, operator(BODY, PARAMETERS))
    x = np.zeros((64, 2**16), np.float32)
    assert op.profile(x, dim=1).bytes < 1.2 * x.nbytes
