"""The timing model against published measurements. -v prints every row."""

import statistics
import sys

import baselines
import held_out
from experiments import (
    A2,
    A950,
    add_experiments,
    copy_experiments,
    empty_launches,
    misranked,
)
from measure import Report
from recordings import L2_STATES


def error(modelled, measured):
    return 100 * abs(modelled / measured - 1)


def show(name, what, measured, *modelled):
    times = (f"{each:12.2f} ({each / measured - 1:+6.1%})" for each in modelled)
    print(f"{'':9}{name:14}{what:50}{measured:12.2f}", *times)


def fitted(report, title, rows, *, limits=True):
    times = {row: row.modelled() for row in rows}
    errors = [error(time, row.measured) for row, time in times.items()]
    median, worst = statistics.median(errors), max(errors)
    if limits:
        report.at_most(f"{title}: median error", median, 10, "%")
        report.at_most(f"{title}: worst error", worst, 25, "%")
        report.at_most(
            f"{title}: pairs in the wrong order", len(misranked(times)), 0, ""
        )
    else:
        print(f"{'':9}{title}: median error {median:.1f}%, worst {worst:.1f}%")
    for row in rows if "-v" in sys.argv else ():
        show(row.name, row.what, row.measured, times[row])


def built_in_kernels(report):
    rows = held_out.accepted(held_out.HELD_OUT_ROWS)
    times = [[row.record().model(l2).microseconds for row in rows] for l2 in L2_STATES]
    for l2, modelled in zip(L2_STATES, times, strict=True):
        errors = list(map(error, modelled, (row.measured for row in rows)))
        what = f"add, mul and cast, {len(rows)} rows, {l2}: median error"
        detail = f"worst {max(errors):.0f}%"
        report.at_most(what, statistics.median(errors), 25, "%", detail)
    for row, *modelled in zip(rows, *times, strict=True) if "-v" in sys.argv else ():
        show(row.name, row.what, row.measured, *modelled)


def ccopy():
    for what, buffers, times in (
        ("the design", 2, held_out.CCOPY_DESIGN),
        ("one buffer", 1, held_out.CCOPY_ONE_BUFFER),
    ):
        for n, measured in times.items():
            recording = baselines.ccopy(held_out.CCOPY_SOC, n, buffers=buffers).record()
            modelled = (recording.model(l2).microseconds for l2 in L2_STATES)
            show("ccopy", f"{what}, n = 2^{n.bit_length() - 1}", measured, *modelled)


def pipes():
    for row in add_experiments(A2):
        for pipe, measured in held_out.A2_PIPE_TIMES.get(row.name, {}).items():
            busy = row.launch().busy_us[pipe] * row.sample
            show(row.name, f"{pipe} busy, {A2}", measured, busy)


def main():
    with Report("Fitted: measured and modelled microseconds") as report:
        for soc in (A2, A950):
            fitted(report, soc, add_experiments(soc) + copy_experiments(soc))
        launches = held_out.accepted(held_out.LAUNCH_ROWS)
        fitted(report, "Launch cost, A2", launches, limits=False)
        fitted(report, "Launch cost, 950", empty_launches(), limits=False)
        print("Not fitted: measured, then modelled with L2 warm and cold")
        built_in_kernels(report)
        ccopy()
        pipes()


if __name__ == "__main__":
    main()
