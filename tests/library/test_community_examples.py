"""The operators of examples/community are short, and right."""

import os
import statistics

import pytest

from dslc.testing import check
from support import ROOT
from support.operators import cli, lines_of

COMMUNITY = sorted((ROOT / "examples/community").glob("*.py"))
CALLS = {
    "accumulate_nv2": "x=int8[70,301],int8[301],int8[70,1]",
    "eltwise": "inputs=2*bfloat16:9001 mode=1 coeff=0.5,-2",
    "im2_col": "x=float16:2x3x40x31 kernel_h=3 stride_w=2 pad_h=1 dilation_w=2",
    "kl_div_v2": "x=70x301 target=301 reduction=batchmean log_target=true",
    "masked_fill": "x=float64:70x301 mask=bool:301 value=-0.1",
    "mish_grad_v2": "grad=float32:9001 x=float32:9001",
    "mse_loss": "predict=float16:70x301 label=float16:70x301",
    "reduce_prod_v2": "x=float32:5x3001 keepdims=0",
    "reflection_pad1d_v2": "x=bfloat16:7x11x301 paddings=300,2",
    "split": "x=int32:70x301 indices_or_sections=3,3,200 axis=1",
    "triu": "x=int16:3x70x101 diagonal=-2",
    "truncate_div": "x1=int64:9001 x2=int64:9001",
}


def name_of(path):
    return path.stem


@pytest.mark.parametrize("path", COMMUNITY, ids=name_of)
def test_a_community_operator_agrees_with_its_reference(path):
    if os.environ.get("DSLC_LIBRARY_ALL"):
        check(path, backend="sim")
    small = ("--backend", "sim", "--cores", 3, "--ub-bytes", 49152)
    assert "the reference" in cli("run", path, *CALLS[path.stem].split(), *small).stdout


def test_the_community_operators_are_short():
    assert statistics.median(map(lines_of, COMMUNITY)) <= 15
