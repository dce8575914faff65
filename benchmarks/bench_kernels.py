"""Generated kernels against hand-written ones, in modelled time.

Each comparison is made with L2 warm and with L2 cold. -v prints every size.
"""

import sys

import baselines
from experiments import A2, A950, add_experiments
from measure import Report
from recordings import HERE, operator, record_call, tensor

L2_STATES = ("warm", "cold")
SOCS = ("Ascend910B3", "Ascend950PR_9579")
POWERS = range(7, 27)
REAL_DTYPES = ("complex32", "complex64", "float16", "float32")
INCREMENTS = ((2, 1), (1, 2), (2, 3), (9, 9))
TWO_PASSES = HERE.parent / "tests/founding/two_pass_ccopy.py"
LARGE_BYTES = 16 << 20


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


def sweep(soc, name):
    """Our timing and the baseline's, by L2 state and power of two."""
    results = {l2: {} for l2 in L2_STATES}
    for power in POWERS:
        n = 2**power
        if name == "ccopy":
            pair = record_ccopy("ccopy", soc, n), baselines.ccopy(soc, n).record()
        else:
            ours = record_call(operator("real", soc), tensor(name, n))
            pair = ours, baselines.real(soc, name, n).record()
        for l2 in L2_STATES:
            results[l2][power] = [each.model(l2) for each in pair]
    return results


def founding(report, soc, name):
    for l2, pairs in sweep(soc, name).items():
        title = f"{name if name == 'ccopy' else 'Real ' + name}, {soc[6:11]}, {l2}"
        slowdowns = {p: a.microseconds / b.microseconds for p, (a, b) in pairs.items()}
        shares = {p: a.roofline_us / a.microseconds for p, (a, _) in pairs.items()}
        worst = max(slowdowns, key=slowdowns.get)
        detail = f"at 2^{worst}; at best {min(slowdowns.values()):.2f}x"
        report.at_most(f"{title}: / baseline", slowdowns[worst], 1, "x", detail)
        large = {p: 100 * shares[p] for p in pairs if pairs[p][0].bytes >= LARGE_BYTES}
        detail = ", ".join(f"2^{p}: {share:.0f}%" for p, share in large.items())
        report.at_least(
            f"{title}: of the roofline", min(large.values()), 90, "%", detail
        )
        if name == "ccopy":
            report.at_least(f"{title}: speed-up at 2^24", 1 / slowdowns[24], 1.2, "x")
        if "-v" in sys.argv:
            for power, (ours, theirs) in pairs.items():
                times = (
                    f"{ours.microseconds:9.2f} us against {theirs.microseconds:9.2f}"
                )
                print(f"{'':11}2^{power:<3}{times}, {ours.launches[0].cores} cores")


def strided(report, soc, n=2**16):
    """Counted. The times beside the counts are unvalidated."""
    for incx, incy in (*INCREMENTS, (2, -3)):
        ours = record_ccopy("ccopy", soc, n, incx, incy).model()
        rivals = {"two passes in dslc": record_ccopy(TWO_PASSES, soc, n, incx, incy)}
        if incy > 0:
            rivals["the design"] = baselines.ccopy(soc, n, incx, incy).record()
        title = f"ccopy {incx},{incy}, {soc[6:11]}"
        report.at_most(f"{title}: launches", len(ours.launches), 1, "")
        for name, recording in rivals.items():
            theirs = recording.model()
            detail = (
                f"{ours.bursts} against {theirs.bursts}; "
                f"{ours.microseconds:.1f} us against {theirs.microseconds:.1f} us"
            )
            ratio = ours.bursts / theirs.bursts
            report.at_most(f"{title}: bursts / {name}", ratio, 0.5, "x", detail)


def main():
    with Report("Generated kernels on the timing model") as report:
        add(report)
        for soc in SOCS:
            for name in (*REAL_DTYPES, "ccopy"):
                founding(report, soc, name)
            strided(report, soc)


if __name__ == "__main__":
    main()
