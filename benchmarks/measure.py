"""What the benchmarks share: interleaved timing, and a verdict on each figure."""

import statistics
import sys
import time


def interleaved(actions, rounds, clock=time.perf_counter):
    """The median seconds of each action. They take turns, and so share any noise."""
    for action in actions:
        action()
    times = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times, strict=True):
            start = clock()
            action()
            taken.append(clock() - start)
    return [statistics.median(taken) for taken in times]


class Report:
    """Prints figures beside their limits. Leaving it exits with 1 if one was missed."""

    def __init__(self, title):
        print(title)
        self._missed = False

    def at_most(self, what, value, limit, unit, detail=""):
        self._show(value <= limit, what, value, limit, unit, detail)

    def at_least(self, what, value, limit, unit, detail=""):
        self._show(value >= limit, what, value, limit, unit, detail)

    def note(self, what, value, unit):
        """A figure that has no limit."""
        print(f"  {'':7}{what:56}{value:.4g}{unit}")

    def _show(self, met, what, value, limit, unit, detail):
        self._missed |= not met
        figure = f"{value:.4g}{unit} (limit {limit:g}{unit})"
        print(f"  {'ok' if met else 'MISSED':7}{what:56}{figure:24}{detail}".rstrip())

    def ratio(self, what, ours, theirs, limit):
        detail = f"{ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms"
        self.at_most(what, ours / theirs, limit, "x", detail)

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        if error_type is None and self._missed:
            sys.exit(1)
