"""Fits the timing model's constants again, and prints them beside those in use.

Each group of constants is fitted on the rows named with it, by least squares on the
logarithms. The results go into runtime/sim/src/timing/constants.h, rounded.
"""

import numpy as np
from experiments import A2, A950, add_experiments, copy_experiments, empty_launches
from held_out import LAUNCH_ROWS, accepted

from dslc.calling.backends import simulator
from dslc.lowering.chips import find_chip
from dslc.runtime.timing import model_constants

STREAMS = ("add 3", "add 4", "add 5", "add 6", "copy 3", "copy 5")
COMMON = {
    "hbmRate": STREAMS,
    "hbmLatencyNs": ("add 1",),
    "loadedLatencyNs": ("add 2",),
    "scalarAccessCycles": ("add 0",),
    "copyCallNs": ("copy 1",),
    "straddlingFactor": ("copy 4",),
}
GROUPS = {
    A2: {
        "launchNs launchBlockNs launchCrowdingNs": ("launch",),
        **COMMON,
        "burstNs": ("copy 2",),
        "bypassedPartFactor": ("copy 8",),
        "sameLineFactor": ("copy 7",),
    },
    A950: {
        "launchNs launchBlockNs": ("launch",),
        **COMMON,
        "burstNs": ("copy 2", "copy 7", "copy 8"),
    },
}
PASSES, STEPS, NUDGE, LONGEST_STEP = 2, 3, 0.02, 0.5


def errors(rows, constants):
    return np.log([row.modelled(constants) / row.measured for row in rows])


def fit(names, rows, constants):
    """Gauss-Newton steps, for as long as they help."""

    def scaled(logarithms):
        factors = zip(names, np.exp(logarithms), strict=True)
        return constants | {name: constants[name] * factor for name, factor in factors}

    now = errors(rows, constants)
    for _ in range(STEPS):
        nudged = [errors(rows, scaled(each)) for each in np.eye(len(names)) * NUDGE]
        step = np.linalg.lstsq((np.array(nudged) - now).T / NUDGE, -now, rcond=None)[0]
        tried = scaled(step * LONGEST_STEP / max(LONGEST_STEP, *abs(step)))
        after = errors(rows, tried)
        if after @ after >= now @ now:
            break
        constants, now = tried, after
    return constants


def main():
    for soc, groups in GROUPS.items():
        rows = {e.name: [e] for e in add_experiments(soc) + copy_experiments(soc)}
        rows["launch"] = accepted(LAUNCH_ROWS) if soc == A2 else empty_launches()
        constants = in_use = model_constants(
            simulator().acl, find_chip(soc).arch.number
        )
        for _ in range(PASSES):
            for names, cases in groups.items():
                chosen = [row for case in cases for row in rows.get(case, ())]
                constants = fit(names.split(), chosen, constants)
        print(f"{soc:24}{'in use':>10}{'fitted':>10}")
        for name in " ".join(groups).split():
            print(f"  {name:22}{in_use[name]:10.4g}{constants[name]:10.4g}")


if __name__ == "__main__":
    main()
