"""Tensor lists in modelled cold time, as a ratio to one tensor of as many elements."""

import numpy as np
from measure import Report
from recordings import HERE

import dslc

SOCS = ("Ascend910B3", "Ascend950PR_9579")
TOTAL = 2**22
LISTS = {
    "3 equal tensors": [TOTAL // 3] * 3,
    "64 equal tensors": [TOTAL // 64] * 64,
    "one half, and 128 small tensors": [TOTAL // 2] + [TOTAL // 256] * 128,
    "256 equal tensors": [TOTAL // 256] * 256,
}
SOURCE = HERE.parent / "tests" / "lowering" / "parameter_operators.py"


def arrays(sizes):
    return [np.zeros(size, np.float32) for size in sizes]


def lerp(op, sizes):
    return op.profile(arrays(sizes), arrays(sizes), weights=[0.5] * len(sizes))


def scale(op, sizes):
    return op.profile(arrays(sizes), 2)


def main():
    with Report("Tensor lists on the timing model") as report:
        for soc in SOCS:
            for profile in (lerp, scale):
                name = f"foreach_{profile.__name__}"
                op = dslc.load(f"{SOURCE}:{name}", soc=soc, backend="sim")
                base = profile(op, [TOTAL]).cold().microseconds
                for what, sizes in LISTS.items():
                    ratio = profile(op, sizes).cold().microseconds / base
                    report.note(f"{name}, {soc[6:11]}, {what}", ratio, "x")


if __name__ == "__main__":
    main()
