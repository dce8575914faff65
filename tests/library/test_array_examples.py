"""Each operator of examples/arrays agrees with its NumPy reference."""

import pytest

from support import A2, A950, ROOT
from support.operators import cli

FOLDER = ROOT / "examples/arrays"
CALLS = {
    "argmax": (A2, "x=float16:5x3001x3 dim=1"),
    "concatenate": (A950, "x1=int8:70x13x9 x2=int8:70x40x9 dim=-2"),
    "cumsum": (A2, "x=float32:5x301x3 dim=1"),
    "group_norm": (A950, "x=float32:2x6x50x41 gamma=float32:6 beta=float32:6 groups=3"),
    "permute": (A950, "x=float16:9x5x33x40 a=3 b=0 c=-2 d=1"),
    "reflect_pad": (A2, "x=float32:7x11x301 left=300 right=2"),
    "softmax": (A950, "x=bfloat16:9001x3 dim=0"),
    "sort": (A950, "x=float32:5x1301x3 dim=1"),
    "strided_slice": (A2, "x=int64:30x301x5 dim=1 start=-2 stop=4 step=-3"),
    "sum": (A950, "x=float32:40x70x9 dim=1 keepdim=true"),
    "transpose": (A2, "x=float32:130x171"),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.py")))
def test_an_example_on_a_chip_so_small_that_every_loop_turns(name):
    soc, values = CALLS[name]
    small = ("--soc", soc, "--backend", "sim", "--cores", 3, "--ub-bytes", 24576)
    assert (
        "the reference"
        in cli("run", FOLDER / f"{name}.py", *values.split(), *small).stdout
    )
