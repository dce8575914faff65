"""Compares the CPU time of a tiny call from Python with another commit's.

    python tools/time_calls.py REV [--limit RATIO]

Each commit runs add on a few float32 elements in a process of its own, on the
simulator, and the two take turns. It exits with 1 if a repeated call's ratio is over
the limit.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from replay import ROOT, checked_out, environment_of

ROUNDS = 21
SIZES = range(1, 201)  # more than an operator remembers
REPEATED = "a call on 8 elements, repeated"


def serve() -> None:
    """Answers each line with the microseconds of each kind of call."""
    import numpy as np

    import dslc

    add = dslc.load("add", backend="sim")
    same = [np.ones(8, np.float32) for _ in SIZES]
    changing = [np.ones(size, np.float32) for size in SIZES]
    kinds = {
        REPEATED: (add, same),
        "a call on a new size": (add, changing),
        "a plan for a new size": (add.plan, changing),
    }
    for _ in sys.stdin:
        times = {}
        for kind, (action, arrays) in kinds.items():
            start = time.process_time()
            for x in arrays:
                action(x, x)
            times[kind] = (time.process_time() - start) / len(arrays) * 1e6
        print(json.dumps(times), flush=True)


def server(tree: Path, scratch: Path) -> subprocess.Popen[str]:
    command = [sys.executable, __file__, "--serve", "HEAD"]
    environment, pipe = environment_of(tree, scratch), subprocess.PIPE
    return subprocess.Popen(
        command, env=environment, stdin=pipe, stdout=pipe, text=True
    )


def ask(process: subprocess.Popen[str]) -> dict[str, float]:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        sys.exit(2)  # it has said why
    return dict(json.loads(answer))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("revision")
    parser.add_argument("--limit", type=float, default=1.1)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve()
        return 0
    with contextlib.ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        try:
            trees = {"then": checked_out(options.revision, folder), "now": ROOT}
        except subprocess.CalledProcessError:
            return 2  # it has said why
        both = [held.enter_context(server(t, folder / n)) for n, t in trees.items()]
        rounds = [[ask(process) for process in both] for _ in range(ROUNDS)]
    ratios = {}
    for kind in rounds[0][0]:
        then, now = (statistics.median(r[at][kind] for r in rounds) for at in (0, 1))
        ratios[kind] = now / then
        print(f"{ratios[kind]:6.3f}x {now:7.1f} us against {then:7.1f} us  {kind}")
    return int(ratios[REPEATED] > options.limit)


if __name__ == "__main__":
    sys.exit(main())
