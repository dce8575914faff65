"""Reductions and views at awkward shapes, in modelled cold time, for 2^22 float32.

Each is a ratio to the same operator at an easy shape, or to a plain copy of as many
elements. -v prints every shape, and other arguments name the SoCs.
"""

import itertools
import sys

from measure import Report
from recordings import HERE, operator, record_call, tensor

from dslc.lowering.chips import find_chip

SOCS = ("Ascend910B3", "Ascend950PR_9579")
POWER = 22
SPLITS = [(2**rows, 2 ** (POWER - rows)) for rows in range(POWER)]
FOUR_AXES = [(32, 32, 64, 64), (4, 64, 128, 128), (8, 512, 256, 4)]
AXES = "abcd"
GROUPS = (1, 8, 32)


def cold(name, soc, *tensors, **attributes):
    source = HERE.parent / "examples" / "arrays" / f"{name}.py"
    recording = record_call(operator(source, soc), *tensors, **attributes)
    return recording.model("cold").microseconds


def floats(*shape):
    return tensor("float32", *shape)


def worst(report, what, times, base, limit):
    slowest = max(times, key=times.get)
    detail = f"{times[slowest]:.1f} us at {slowest}, against {base:.1f} us"
    report.at_most(what, times[slowest] / base, limit, "x", detail)
    for case, time in times.items() if "-v" in sys.argv else ():
        print(f"{'':11}{case!s:44}{time:8.1f} us{time / base:6.2f}x", flush=True)


def reductions(report, soc):
    for name, dim in itertools.product(("softmax", "sum"), (1, 0)):
        base = cold(name, soc, floats(1024, 4096), dim=1)
        times = {shape: cold(name, soc, floats(*shape), dim=dim) for shape in SPLITS}
        worst(report, f"{name}, axis {dim}, {soc[6:11]} / 1024 x 4096", times, base, 3)


def moves(report, soc):
    copy = record_call(operator("real", soc), floats(2**POWER))
    base, chip = copy.model("cold").microseconds, soc[6:11]
    times = {shape: cold("transpose", soc, floats(*shape)) for shape in SPLITS[1:]}
    worst(report, f"2-d transpose, {chip} / copy", times, base, 2.5)
    times = {
        (shape, order): cold(
            "permute", soc, floats(*shape), **dict(zip(AXES, order, strict=True))
        )
        for shape in FOUR_AXES
        for order in itertools.permutations(range(4))
    }
    worst(report, f"4-d permutation, {chip} / copy", times, base, 5)
    x, weights = floats(4, 64, 128, 128), floats(64)
    times = {
        f"{groups} groups": cold(
            "group_norm", soc, x, weights, weights, groups=groups, epsilon=1e-5
        )
        for groups in GROUPS
    }
    worst(report, f"group norm, {chip} / copy", times, base, 2)


def scans(report, soc):
    copy = record_call(operator("real", soc), floats(2**POWER)).model("cold")
    for shape in ((1024, 4096), (2**POWER,)):
        ratio = cold("cumsum", soc, floats(*shape), dim=-1) / copy.microseconds
        report.note(f"cumsum of {shape}, {soc[6:11]} / copy", ratio, "x")


def main():
    with Report("Axes and views on the timing model") as report:
        for soc in [find_chip(x).name for x in sys.argv[1:] if x != "-v"] or SOCS:
            reductions(report, soc)
            moves(report, soc)
            scans(report, soc)


if __name__ == "__main__":
    main()
