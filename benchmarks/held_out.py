"""Measured kernels other than the vendor's experiments.

The add, mul and cast times are medians over the profiles of language-model runs that
the MindStudio team publishes in msopmodeling 1.0.9. They are of the vendor's built-in
kernels, with unknown tiling and L2 state; we run our operator on as many cores. The
ccopy times are from a contributor's design for the aclblasCcopy task in
cann-ops-competitions. All are in microseconds.
"""

import functools

from experiments import Experiment
from recordings import operator, record_call, tensor

B1, B4_1 = "Ascend910B1", "Ascend910B4-1"

# The chip, the operator, its input and output dtypes, the shape, the cores, the time.
# These rows are nearly all launch cost, which is fitted on them: those on one core, and
# the smallest on 16, 32, 40 and 47.
LAUNCH_ROWS = (
    (B1, "cast", "bool", "int32", (1,), 1, 1.22),
    (B1, "cast", "int32", "int64", (1,), 1, 1.22),
    (B1, "cast", "int32", "int64", (3,), 1, 1.2),
    (B1, "cast", "int64", "int32", (3,), 1, 1.5),
    (B1, "cast", "int64", "int32", (6,), 1, 1.4),
    (B1, "cast", "float32", "bfloat16", (4, 4096), 16, 2.5),
    (B1, "cast", "float32", "bfloat16", (16, 4096), 47, 6.7),
    (B4_1, "add", "bfloat16", "bfloat16", (8, 64), 1, 1.28),
    (B4_1, "add", "bfloat16", "bfloat16", (8, 4096), 32, 3.23),
    (B4_1, "add", "bfloat16", "bfloat16", (128, 1152), 40, 6.57),
    (B4_1, "cast", "bool", "int32", (1,), 1, 1.7),
    (B4_1, "mul", "int64", "int64", (8,), 1, 2.0),
    (B4_1, "mul", "bfloat16", "bfloat16", (8, 64), 1, 1.481),
)
# Nothing is fitted on these.
HELD_OUT_ROWS = (
    (B1, "cast", "bool", "float32", (1029,), 2, 1.34),
    (B1, "cast", "bool", "float32", (1031,), 2, 1.34),
    (B1, "cast", "bool", "float32", (1033,), 2, 1.38),
    (B1, "cast", "bfloat16", "float32", (4096,), 4, 1.72),
    (B1, "cast", "int64", "int32", (1030,), 3, 1.56),
    (B1, "cast", "int64", "int32", (1032,), 3, 1.45),
    (B1, "cast", "float32", "bfloat16", (4096,), 4, 1.46),
    (B1, "cast", "bfloat16", "float32", (4, 128, 1024), 48, 7.82),
    (B1, "cast", "bfloat16", "float32", (256, 4096), 48, 7.58),
    (B1, "cast", "float32", "bfloat16", (512, 4096), 48, 11.75),
    (B4_1, "add", "bfloat16", "bfloat16", (8, 8, 64), 4, 2.04),
    (B4_1, "add", "bfloat16", "bfloat16", (4096, 8, 64), 40, 11.901),
    (B4_1, "add", "bfloat16", "bfloat16", (3840, 1152), 40, 15.78),
    (B4_1, "add", "bfloat16", "bfloat16", (4096, 4096), 40, 93.621),
    (B4_1, "add", "bfloat16", "bfloat16", (4096, 7168), 40, 138.091),
    (B4_1, "cast", "bool", "int64", (3585,), 8, 2.51),
    (B4_1, "cast", "bool", "bfloat16", (57360, 8), 40, 7.46),
    (B4_1, "cast", "int64", "int32", (57360, 8), 40, 10.12),
    (B4_1, "mul", "bfloat16", "bfloat16", (8, 1024), 8, 2.86),
    (B4_1, "mul", "int64", "int64", (4096,), 8, 6.44),
    (B4_1, "mul", "bfloat16", "bfloat16", (4096, 64), 40, 3.22),
    (B4_1, "mul", "bfloat16", "bfloat16", (65536, 8), 40, 10.94),
    (B4_1, "mul", "bfloat16", "bfloat16", (4096, 1024), 40, 21.011),
)

# Contiguous ccopy on a 950PR of 56 cores, by n. Nothing is fitted on these either.
CCOPY_SOC = "Ascend950PR_9579"
CCOPY_DESIGN = {2**20: 15.81, 2**22: 35.72, 2**24: 199.44}
CCOPY_ONE_BUFFER = {2**20: 9.26, 2**22: 24.53, 2**24: 193.09}

# The mean time for which a core's copy pipes were busy in the vendor's add, on A2.
# Case 1's MTE3 is left out, since l2LatencyNs comes from it.
A2_PIPE_TIMES = {
    "add 1": {"MTE2": 6209},
    "add 2": {"MTE2": 215.5, "MTE3": 54.3},
    "add 3": {"MTE2": 184.4, "MTE3": 57.4},
    "add 4": {"MTE2": 250.5, "MTE3": 85.0},
}


def accepted(rows):
    """The rows whose dtypes our operators take, as experiments."""
    return [_experiment(*row) for row in rows if _takes(*row[:4])]


def _takes(soc, name, dtype, out):
    signatures = operator(name, soc).program.signatures
    return any((each[0].name, each[-1].name) == (dtype, out) for each in signatures)


def _experiment(soc, name, dtype, out, shape, cores, measured):
    op = operator(name, soc).on_platform(cores=cores, exact_cores=True)
    inputs = [tensor(dtype, *shape)] * (1 if name == "cast" else 2)
    record = functools.partial(record_call, op, *inputs, dtype=out)
    types = dtype if dtype == out else f"{dtype} to {out}"
    what = f"{types}, {' x '.join(map(str, shape))}, {cores} cores"
    return Experiment(f"{soc.removeprefix('Ascend')} {name}", what, measured, record)
