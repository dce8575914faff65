"""The vendor's published experiments, on which the timing model is fitted.

The times are the "Task Duration" figures, in microseconds, that Huawei gives with the
examples add_high_performance, data_copy and grid_dim_config of CANN's asc-devkit.
"""

import functools
import itertools
from collections.abc import Callable

import attrs
from recordings import hand_written, record_launcher

from dslc.lowering.chips import find_chip
from dslc.runtime.timing import Recording

# The chips with the cores and clocks of the vendor's runs.
A2, A950 = "Ascend910B1", "Ascend950PR_9589"
_SIDE = 8192


@attrs.frozen
class Experiment:
    """One measured case. Only one `sample`th of its identical iterations is run."""

    name: str
    what: str
    measured: float
    record: Callable[[], Recording] = attrs.field(converter=functools.cache)
    sample: int = 1

    def launch(self, constants=None):
        """What is run. The vendor's profiler repeats a launch, so L2 is warm.

        A sample is of a stream too large for L2, which finds nothing there.
        """
        l2 = "warm" if self.sample == 1 else "cold"
        (launch,) = self.record().model(l2, constants=constants).launches
        return launch

    def modelled(self, constants=None):
        """Microseconds, for the whole case."""
        launch = self.launch(constants)
        return launch.launch_us + (launch.microseconds - launch.launch_us) * self.sample


def misranked(times):
    """The pairs that were measured over 10% apart, and not modelled in that order.

    `times` has the modelled time of each experiment.
    """
    return [
        (a.name, b.name)
        for (a, a_time), (b, b_time) in itertools.permutations(times.items(), 2)
        if a.measured > 1.1 * b.measured and a_time <= b_time
    ]


def _launch(soc, entry, cores, fields, sizes):
    def record():
        # On the 950 the vendor's add also takes the 8 KiB that are usually reserved.
        changes = {"ub_bytes": 256 * 1024} if find_chip(soc).arch.number == 3510 else {}
        launcher = hand_written("access_patterns.asc", soc, **changes)[entry]
        return record_launcher(launcher, cores, fields, sizes)

    return record


def add_experiments(soc):
    """float16 8192 x 8192."""
    chip = find_chip(soc)
    on_a2 = chip.arch.number == 2201
    large = 16384 if on_a2 else 21760
    pitch = 32768 if on_a2 else 43680
    in_a_row = [pitch * index for index in range(6)]
    # The second operand starts half a row of banks after the first.
    apart = [0, 32512, 131072, 65536, 98048, 163584]

    def case(number, what, times, cores, tile, *, sample=1, **pattern):
        rows = _SIDE // sample
        fields = [rows, _SIDE, tile, pattern.get("buffers", 1), number == 0]
        fields += [pattern.get("bypass", False), *pattern.get("addresses", in_a_row)]
        record = _launch(soc, "launch_add", cores, fields, [2 * rows * _SIDE] * 3)
        return Experiment(f"add {number}", what, times[not on_a2], record, sample)

    every = chip.cores
    best = {"buffers": 2, "bypass": True}
    cases = [
        case(0, "one core, scalar loop", (1239689, 1228475), 1, 4096, sample=1024),
        case(1, "one core, tile 4096", (6909.6, 8924.0), 1, 4096, sample=16),
        case(2, "all cores, tile 4096", (306.58, 310.49), every, 4096),
        case(3, f"tile {large}", (268.5, 251.68), every, large),
        case(4, "two buffers", (264.02, 247.67), every, large, buffers=2),
        case(5, "loads bypass L2", (187.68, 182.04), every, large, **best),
    ]
    if on_a2:
        what = "no bank conflicts"
        cases.append(case(6, what, (184.52,), every, 16256, addresses=apart, **best))
    return cases


def copy_experiments(soc):
    """GM to UB, of float16 12288 x 12288 unless stated."""
    chip = find_chip(soc)

    def case(number, what, times, box, shape=(12288, 12288), *, sample=1, **pattern):
        rows, columns = shape[0] // sample, shape[1]
        fields = [rows, columns, *box, pattern.get("slices", 1)]
        fields += [pattern.get("rounds", 1), number >= 7, number == 8]
        record = _launch(soc, "launch_read", chip.cores, fields, [2 * rows * columns])
        measured = times[chip.arch.number != 2201]
        return Experiment(f"copy {number}", what, measured, record, sample)

    wide, shared = (64, 1024), (128 * chip.cores, 512)
    return [
        case(1, "boxes of 1 x 64", (564.84, 884.06), (1, 64), sample=32),
        case(2, "64 x 64", (233.54, 208.64), (64, 64)),
        case(3, "64 x 1024", (215.82, 188.52), wide),
        case(4, "12287 columns", (275.3, 192.07), wide, (12288, 12287)),
        case(5, "all of it four times", (828.06, 741.58), wide, rounds=4),
        case(6, "each quarter four times", (365.74, 354.95), wide, rounds=4, slices=4),
        case(7, "all cores read the same rows", (539.42, 342.29), (128, 64), shared),
        case(8, "the same, staggered", (328.88, 335.64), (128, 64), shared),
    ]


def empty_launches():
    """An empty kernel on the 950."""
    times = {1: 1.22, 32: 1.56, 64: 2.17, 128: 3.14}
    return [
        Experiment(
            f"empty {n}", f"{n} blocks", us, _launch(A950, "launch_nothing", n, [], [])
        )
        for n, us in times.items()
    ]
