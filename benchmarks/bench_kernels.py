"""Generated kernels against hand-written ones, in modelled time.

Each comparison is made with L2 warm and with L2 cold. -v prints every size, and
other arguments name the SoCs for Real and ccopy.
"""

import sys

import baselines
from experiments import A2, A950, add_experiments
from measure import Report
from recordings import HERE, L2_STATES, operator, record_call, tensor

from dslc.lowering.chips import find_chip

SOCS = ("Ascend910B3", "Ascend950PR_9579")
LARGE_BYTES = 16 << 20
# Each power of two, an odd size half way to the next, and where complex Real is large.
SIZES = sorted(
    [2**p for p in range(7, 27)]
    + [3 * 2**p + 1 for p in range(6, 25)]
    + [LARGE_BYTES // traffic + 1 for traffic in (6, 12)]
)
REAL_DTYPES = ("complex32", "complex64", "float16", "float32")
INCREMENTS = ((2, 1), (1, 2), (2, 3), (2, -3), (9, 9))
TWO_PASSES = HERE.parent / "tests/founding/two_pass_ccopy.py"


def record_ccopy(source, soc, n, incx=1, incy=1):
    x, y = (tensor("complex64", 1 + (n - 1) * abs(each)) for each in (incx, incy))
    return record_call(operator(source, soc), n, x, incx, y, incy)


def add(report):
    for soc in (A2, A950):
        best = add_experiments(soc)[-1].record()
        x = tensor("float16", 8192, 8192)
        ours = record_call(operator("add", soc), x, x)
        for l2 in L2_STATES:
            times = ours.model(l2).microseconds, best.model(l2).microseconds
            what = f"add / the vendor's best, {soc}, {l2}"
            detail = "{:.1f} us against {:.1f} us".format(*times)
            report.at_most(what, times[0] / times[1], 1.03, "x", detail)


def record_pair(soc, name, n):
    """Ours and the baseline, for "ccopy" or for Real of the dtype `name`."""
    if name == "ccopy":
        return record_ccopy("ccopy", soc, n), baselines.ccopy(soc, n).record()
    ours = record_call(operator("real", soc), tensor(name, n))
    return ours, baselines.real(soc, name, n).record()


def founding(report, soc, name):
    recordings = {n: record_pair(soc, name, n) for n in SIZES}
    for l2 in L2_STATES:
        pairs = {n: [each.model(l2) for each in both] for n, both in recordings.items()}
        title = f"{name if name == 'ccopy' else 'Real ' + name}, {soc[6:11]}, {l2}"
        slowdowns = {n: a.microseconds / b.microseconds for n, (a, b) in pairs.items()}
        worst = max(slowdowns, key=slowdowns.get)
        detail = f"at {size(worst)}; at best {min(slowdowns.values()):.2f}x"
        report.at_most(f"{title}: / baseline", slowdowns[worst], 1, "x", detail)
        if name == "ccopy":
            speed_up = 1 / slowdowns[2**24]
            report.at_least(f"{title}: speed-up at 2^24", speed_up, 1.2, "x")
        roofline(report, title, soc, {n: ours for n, (ours, _) in pairs.items()})
        for n, (ours, theirs) in pairs.items() if "-v" in sys.argv else ():
            times = f"{ours.microseconds:9.2f} us against {theirs.microseconds:9.2f}"
            share = f"{ours.roofline_us / ours.microseconds:.0%} of the roofline"
            print(f"{'':11}{size(n):9}{times}, {share}, {ours.launches[0].cores} cores")


def roofline(report, title, soc, timings):
    """The roofline's rate is above HBM's peak: it needs the output to stay in L2.

    A larger output misses it, and is held to keeping HBM busy instead.
    """
    fitting, beyond = {}, {}
    for n, timing in timings.items():
        (launch,) = timing.launches
        fits = launch.stores.bytes <= find_chip(soc).l2_mib << 20
        if timing.bytes >= LARGE_BYTES:
            (fitting if fits else beyond)[n] = launch

    def shares(launches, time):
        found = [100 * getattr(x, time) / x.microseconds for x in launches.values()]
        return min(found), max(found)

    detail = f"{size(min(fitting))} to {size(max(fitting))}"
    least, most = shares(fitting, "roofline_us")
    report.at_least(
        f"{title}: of the roofline", least, 90, "%", f"{detail}; at best {most:.0f}%"
    )
    if beyond:
        least, most = shares(beyond, "roofline_us")
        detail = (
            f"from {size(min(beyond))}: {least:.0f}% to {most:.0f}% of the roofline"
        )
        busy, _ = shares(beyond, "hbm_busy_us")
        report.at_least(f"{title}: beyond L2, HBM busy", busy, 90, "%", detail)


def size(n):
    return f"2^{n.bit_length() - 1}" if n.bit_count() == 1 else str(n)


def strided(report, soc, n=2**16):
    """Counted. The times beside the counts are unvalidated.

    The baseline takes the same bursts in either direction, so it runs forwards.
    """
    for incx, incy in INCREMENTS:
        ours = record_ccopy("ccopy", soc, n, incx, incy).model()
        theirs = baselines.ccopy(soc, n, abs(incx), abs(incy)).record().model()
        written = record_ccopy(TWO_PASSES, soc, n, incx, incy).model()
        title = f"ccopy {incx},{incy}, {soc[6:11]}"
        report.at_most(f"{title}: launches", len(ours.launches), 1, "")
        detail = "{} against {}; its two passes in dslc take {}".format(
            *(f"{x.bursts} ({x.microseconds:.1f} us)" for x in (ours, theirs, written))
        )
        ratio = ours.bursts / theirs.bursts
        report.at_most(f"{title}: bursts / baseline", ratio, 0.5, "x", detail)


def main():
    with Report("Generated kernels on the timing model") as report:
        add(report)
        for soc in [find_chip(x).name for x in sys.argv[1:] if x != "-v"] or SOCS:
            for name in (*REAL_DTYPES, "ccopy"):
                founding(report, soc, name)
            strided(report, soc)


if __name__ == "__main__":
    main()
