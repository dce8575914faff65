"""The simulator's speed and memory, with checks on."""

import subprocess
import sys

import numpy as np
from measure import Report, interleaved

import dslc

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
            ccopy = dslc.load("ccopy", soc=soc, backend="sim")
            for n, incx, incy, limit in [(2**24, 1, 1, 4), (2**20, 2, -3, 20)]:
                what = f"{soc}: ccopy({incx}, {incy}) of 2^{n.bit_length() - 1}"
                ours, theirs = interleaved(copies(ccopy, n, incx, incy), rounds=9)
                report.ratio(f"{what}, against NumPy", ours, theirs, limit)

            ours, theirs = interleaved(copies(ccopy, 2**24, 1, 1, False), rounds=9)
            report.note(
                f"{soc}: ccopy(1, 1) of 2^24 on NumPy arrays", ours / theirs, "x"
            )

            sizes = [copies(ccopy, n, 1, 1)[0] for n in (10 * 2**22, 2**22)]
            large, small = interleaved(sizes, rounds=9)
            report.ratio(f"{soc}: ten times 2^22 elements", large, small, 12)

            peak_kib = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, soc])
            buffers = 2 * 8 * 2**24 / 1e6
            limit = round(1.5 * buffers + 200)
            what = f"{soc}: peak memory for {buffers:.0f} MB of buffers"
            report.at_most(what, int(peak_kib) * 1024 / 1e6, limit, " MB")


if __name__ == "__main__":
    main()
