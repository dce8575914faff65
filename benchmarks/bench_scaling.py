"""Ten times the elements must cost at most 15 times the time, simulated and modelled.

The calls run on real data, on which the work of some depends. Arguments name the SoCs.
"""

import functools
import math
import sys
import time

import numpy as np
from measure import Report, interleaved
from recordings import operator

import dslc.dsl as dl
from dslc.calling.backends import simulator
from dslc.lowering.chips import find_chip
from dslc.runtime.timing import Recording

SOCS = ("Ascend910B3", "Ascend950PR_9579")
SMALL = 200_000  # enough for all cores
LIMIT = 15
ROUNDS = 3


@dl.operator("Gather")
def gather(x: dl.In[dl.float32], i: dl.In[dl.int32], y: dl.Out[dl.float32]) -> None:
    y.assign(x[i])


@dl.operator("Scatter")
def scatter(x: dl.In[dl.float32], i: dl.In[dl.int32], y: dl.Out[dl.float32]) -> None:
    y.assign(dl.zeros(x.shape, x.dtype))
    dl.add_at(y, i, x)


@dl.operator("Scan")
def scan(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    y.assign(dl.cumsum(x, -1))


@dl.operator("Sort")
def sort(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    y.assign(dl.sort(x))


def floats(size, *row):
    shape = (size // math.prod(row), *row)
    return [np.random.default_rng(0).standard_normal(shape, np.float32)]


def indexed(size, *row):
    """The table grows with the number of indices."""
    (x,) = floats(size, *row)
    return [x, np.random.default_rng(1).integers(0, len(x), len(x), np.int32)]


CASES = {
    "gather elements": (gather, indexed),
    "gather rows of 100": (gather, indexed, 100),
    "scatter elements": (scatter, indexed),
    "scatter rows of 100": (scatter, indexed, 100),
    "scan one row": (scan, floats),
    "scan rows of 1000": (scan, floats, 1000),
    "sort one row": (sort, floats),
    "sort rows of 1000": (sort, floats, 1000),
}


def modelled(call):
    with Recording(simulator().acl) as recording:
        call()
    return recording.model("cold").microseconds


def scaling(report, soc, what, function, tensors, *row):
    op = operator(function, soc)
    calls = [functools.partial(op, *tensors(n, *row)) for n in (10 * SMALL, SMALL)]
    what = f"{what}, {soc[6:11]}"
    seconds = interleaved(calls, ROUNDS, time.process_time)
    report.ratio(f"{what}, simulated", *seconds, LIMIT)
    large, small = map(modelled, calls)
    detail = f"{large:.1f} us against {small:.1f} us"
    report.at_most(f"{what}, modelled", large / small, LIMIT, "x", detail)


def main():
    with Report(f"{10 * SMALL:,} elements over {SMALL:,}") as report:
        for soc in [find_chip(name).name for name in sys.argv[1:]] or SOCS:
            for what, case in CASES.items():
                scaling(report, soc, what, *case)


if __name__ == "__main__":
    main()
