"""The simulator's CPU time and memory, with checks on."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import Report, interleaved

import dslc

SIGMOID = Path(__file__).parents[1] / "examples/cann_bench/sigmoid.py"

# A process of its own, whose peak is that of one copy. x is filled a piece at a time.
PEAK_MEMORY = """
import re, sys
import numpy as np
import dslc
n, piece = 2**24, np.ones(2**16, np.complex64)
x, y = (dslc.device_empty(n, np.complex64, "sim") for _ in range(2))
for start in range(0, n, piece.size):
    x[start : start + piece.size] = piece
dslc.load("ccopy", soc=sys.argv[1], backend="sim")(n, x, 1, y, 1)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def cpu_seconds(actions):
    return interleaved(actions, rounds=9, clock=time.process_time)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def operators(soc):
    """What is timed, its two actions on 1e7 float32 elements, and its limit."""
    x, y = np.random.default_rng(0).uniform(-5, 5, (2, 10_000, 1000)).astype("f4")

    def ours(source, *arrays, **attributes):
        return partial(dslc.load(source, soc=soc, backend="sim"), *arrays, **attributes)

    yield "add", ours("add", x, y), lambda: x + y, 4
    yield "sigmoid", ours(SIGMOID, x), lambda: 1 / (1 + np.exp(-x)), 4
    yield "softmax of rows", ours("softmax", x), lambda: softmax(x), 4
    yield "reduce_sum of all", ours("reduce_sum", x), x.sum, 4
    by_rows = ours("reduce_sum", x, last_axis=True)
    yield "reduce_sum of rows", by_rows, lambda: x.sum(-1), 4
    yield "sin", ours("sin", x), lambda: np.sin(x), 15


def copies(ccopy, n, incx, incy, on_device=True):
    """The same copy as two actions: on the simulator, and by NumPy."""
    x = np.arange(2 + 2 * (n - 1) * abs(incx), dtype=np.float32).view(np.complex64)
    y = np.ones(1 + (n - 1) * abs(incy), np.complex64)
    our_x, our_y = (dslc.to_device(a, "sim") if on_device else a.copy() for a in (x, y))

    def simulated():
        ccopy(n, our_x, incx, our_y, incy)

    def by_numpy():
        np.copyto(y[::incy], x[::incx])

    simulated()
    by_numpy()
    assert np.array_equal(our_y.numpy() if on_device else our_y, y)
    return simulated, by_numpy


def main():
    with Report("Simulating") as report:
        for soc in ("Ascend910B", "Ascend950PR"):
            for what, simulated, by_numpy, limit in operators(soc):
                np.testing.assert_allclose(simulated(), by_numpy(), 1e-4, 1e-3)
                ours, theirs = cpu_seconds([simulated, by_numpy])
                report.ratio(f"{soc}: {what}, against NumPy", ours, theirs, limit)

            ccopy = dslc.load("ccopy", soc=soc, backend="sim")
            for n, incx, incy, limit in [(2**24, 1, 1, 4), (2**20, 2, -3, 20)]:
                what = f"{soc}: ccopy({incx}, {incy}) of 2^{n.bit_length() - 1}"
                ours, theirs = cpu_seconds(copies(ccopy, n, incx, incy))
                report.ratio(f"{what}, against NumPy", ours, theirs, limit)

            ours, theirs = cpu_seconds(copies(ccopy, 2**24, 1, 1, False))
            report.note(
                f"{soc}: ccopy(1, 1) of 2^24 on NumPy arrays", ours / theirs, "x"
            )

            sizes = [copies(ccopy, n, 1, 1)[0] for n in (10 * 2**22, 2**22)]
            large, small = cpu_seconds(sizes)
            report.ratio(f"{soc}: ten times 2^22 elements", large, small, 12)

            peak_kib = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, soc])
            buffers = 2 * 8 * 2**24 / 1e6
            limit = round(1.5 * buffers + 200)
            what = f"{soc}: peak memory for {buffers:.0f} MB of buffers"
            report.at_most(what, int(peak_kib) * 1024 / 1e6, limit, " MB")


if __name__ == "__main__":
    main()
