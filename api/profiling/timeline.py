"""As much of a modelled launch's timeline as a viewer can take."""

import collections
from collections.abc import Iterable

import attrs

from dslc.runtime.timing import L2State, LaunchTiming, Recording, Span

PIPES = {"MTE2": "loads", "V": "vector", "MTE3": "stores", "S": "scalar"}
SPANS_PER_PIPE = 50_000
_SPANS_IN_ALL = 100_000  # cores after the first are added while they fit


@attrs.frozen
class Slice:
    """The time, in nanoseconds, for which an instruction is the oldest on its pipe.

    Copies overlap, and slices do not: a pipe's add up to the time that it is busy.
    """

    span: Span
    begin: int
    end: int

    @property
    def place(self) -> str:
        """The author's line."""
        span = self.span
        return f"{span.source_file}:{span.source_line}" if span.source_file else ""


def with_timelines(recording: Recording, l2: L2State) -> tuple[LaunchTiming, ...]:
    """The launches, each with the instructions of its first cores."""

    def model(cores: int) -> tuple[LaunchTiming, ...]:
        return recording.model(
            l2, timeline_blocks=cores, timeline_spans=SPANS_PER_PIPE
        ).launches

    launches = model(1)
    cores = _SPANS_IN_ALL // max(sum(len(each.timeline) for each in launches), 1)
    return model(cores) if cores > 1 else launches


def slices(timeline: Iterable[Span]) -> dict[tuple[int, str], list[Slice]]:
    """By core and pipe, in the order of time."""
    found: dict[tuple[int, str], list[Slice]] = collections.defaultdict(list)
    for span in timeline:
        track = found[span.block, span.pipe]
        begin = max(round(span.begin_us * 1000), track[-1].end if track else 0)
        track.append(Slice(span, begin, max(round(span.end_us * 1000), begin)))
    return dict(sorted(found.items()))


@attrs.frozen
class Cost:
    """What the instructions of one name and source line take on the first core."""

    pipe: str
    name: str
    place: str
    count: int
    microseconds: float


def costs(launch: LaunchTiming) -> list[Cost]:
    """The dearest first."""
    groups = collections.defaultdict(list)
    first_core = (span for span in launch.timeline if span.block == 0)
    for (_, pipe), track in slices(first_core).items():
        for each in track:
            groups[pipe, each.span.name, each.place].append(each.end - each.begin)
    found = (Cost(*key, len(ns), sum(ns) / 1000) for key, ns in groups.items())
    return sorted(found, key=lambda cost: -cost.microseconds)
