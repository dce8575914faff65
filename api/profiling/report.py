"""A profile's figures, and how they read as text and as JSON."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from dslc.lowering.chips import Chip
from dslc.runtime.timing import L2State, LaunchTiming, Timing, Traffic

from ..calling.abi import Platform
from ..calling.describing import counted, launch_in_words
from .bottleneck import (
    SHORT_BURST,
    Limit,
    has_short_bursts,
    measured_bottleneck,
    modelled_limit,
)
from .running import CALLS_PER_ROUND, ROUNDS, Measurement
from .timeline import PIPES

_BAR_WIDTH = 24
_L2_STATES: dict[L2State, str] = {
    "cold": "with L2 empty at the start",
    "warm": "with L2 as the same call has left it",
}


@attrs.frozen(kw_only=True)
class Subject:
    """The call that was profiled."""

    name: str
    call: str
    chip: Chip
    backend: str
    platform: Platform
    launches: tuple[dict[str, Any], ...]  # from `launch_facts`
    operand_bytes: int


@attrs.frozen
class Report:
    """What only the model knows is None for a measurement."""

    subject: Subject
    source: Timing | Measurement
    time_with: Callable[[L2State], float]  # asked only of a modelled time

    @property
    def microseconds(self) -> float:
        return float(self.source.microseconds)

    @property
    def timings(self) -> tuple[LaunchTiming, ...]:
        return self.source.launches if isinstance(self.source, Timing) else ()

    @property
    def bytes_moved(self) -> int:
        if isinstance(self.source, Timing):
            return self.source.bytes
        return self.subject.operand_bytes

    @property
    def bursts(self) -> int | None:
        return self.source.bursts if isinstance(self.source, Timing) else None

    @property
    def roofline_us(self) -> float | None:
        return self.source.roofline_us if isinstance(self.source, Timing) else None

    @functools.cached_property
    def limit(self) -> Limit | None:
        """That of the longest launch, with the time of all launches at their own."""
        if not self.timings:
            return None
        limits = [modelled_limit(t, self.subject.platform.cores) for t in self.timings]
        longest = max(self.timings, key=lambda launch: launch.microseconds)
        least = sum(each.microseconds for each in limits)
        return limits[self.timings.index(longest)]._replace(microseconds=least)

    @property
    def limit_share(self) -> float | None:
        return self.limit.microseconds / self.microseconds if self.limit else None

    @property
    def pipes(self) -> dict[str, float] | None:
        if not isinstance(self.source, Timing):
            return None
        whole = self.microseconds or 1
        return {p: sum(e.busy_us[p] for e in self.timings) / whole for p in PIPES}

    @property
    def bottleneck(self) -> str:
        """Of the longest launch."""
        if self.subject.launches and isinstance(self.source, Measurement):
            return measured_bottleneck(self.source)
        return self.limit.reason if self.limit else "None: the call launches nothing."

    @property
    def method(self) -> str:
        soc = self.subject.chip.name
        if isinstance(self.source, Timing):
            return f"modelled for {soc}; all but the times are for L2 {self.source.l2}"
        return (
            f"measured with ACL events on an NPU, as {soc}: "
            f"the median of {ROUNDS} rounds of {CALLS_PER_ROUND} calls"
        )

    @property
    def notes(self) -> list[str]:
        notes = []
        if any(has_short_bursts(t) for e in self.timings for t in (e.loads, e.stores)):
            notes.append(
                "This time is unvalidated: no published measurement covers bursts "
                f"under {SHORT_BURST} bytes."
            )
        return notes

    def figures(self) -> Iterator[tuple[str, str, str]]:
        """Headings, each with a figure and a remark."""
        launches, time = len(self.subject.launches), self.microseconds
        if isinstance(self.source, Measurement):
            rounds = self.source.rounds
            remark = f"rounds from {min(rounds):,.2f} to {max(rounds):,.2f} us"
            yield "time", f"{time:,.2f} us", remark
        else:
            for state, remark in _L2_STATES.items():
                yield state, f"{self.time_with(state):,.2f} us", remark
            overhead = sum(launch.launch_us for launch in self.timings)
            yield "overhead", f"{overhead:,.2f} us", "of either time, to launch"
        if self.limit:
            name, least, _ = self.limit
            remark = f"of the speed that {name} allows ({least:,.2f} us)"
            yield "limit", f"{self.limit_share:.0%}", remark
        rate = f"{self.bytes_moved / time / 1000:,.1f} GB/s" if time else ""
        yield "bytes", f"{self.bytes_moved:,}", rate
        if self.bursts is not None:
            mean = self.bytes_moved / max(self.bursts, 1)
            yield "bursts", f"{self.bursts:,}", f"{mean:,.0f} bytes on average"
        cores = " + ".join(str(launch["cores"]) for launch in self.subject.launches)
        remark = f"on {cores} of {self.subject.platform.cores} cores" if cores else ""
        yield "launches", str(launches), remark

    def launch_rows(self, index: int) -> Iterator[tuple[str, str]]:
        """Headings, and what there is to say of a launch under each."""
        ub_bytes = self.subject.platform.ub_bytes
        yield from launch_in_words(self.subject.launches[index], ub_bytes)
        if self.timings:
            timing = self.timings[index]
            hits = f"{timing.loads.l2_hit_rate:.0%} found in L2"
            yield "loads", f"{_traffic_in_words(timing.loads)}; {hits}"
            yield "stores", _traffic_in_words(timing.stores)
            if len(self.timings) > 1:
                yield "time", f"{timing.microseconds:,.2f} us"

    def lines(self) -> Iterator[str]:
        yield self.subject.call
        yield self.method
        yield ""
        figures = list(self.figures())
        width = max(len(figure) for _, figure, _ in figures)
        for heading, figure, remark in figures:
            yield f"  {heading:8} {figure:>{width}}  {remark}".rstrip()
        if self.pipes and self.timings:
            yield ""
            for pipe, share in self.pipes.items():
                bar = ("#" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
                yield f"  {pipe:4} {PIPES[pipe]:6} {bar} {share:4.0%}"
        count = len(self.subject.launches)
        for index in range(count):
            yield f"\nlaunch {index + 1} of {count}"
            yield from (f"  {name:6} {text}" for name, text in self.launch_rows(index))
        yield f"\nBottleneck. {self.bottleneck}"
        yield from self.notes

    def facts(self) -> dict[str, object]:
        subject, source = self.subject, self.source
        is_modelled = isinstance(source, Timing)
        launches = [dict(launch) for launch in subject.launches]
        for launch, timing in zip(launches, self.timings, strict=False):
            launch |= {
                "microseconds": timing.microseconds,
                "launch_microseconds": timing.launch_us,
                "loads": attrs.asdict(timing.loads),
                "stores": attrs.asdict(timing.stores),
            }
        return {
            "name": subject.name,
            "soc": subject.chip.name,
            "backend": subject.backend,
            "modelled": is_modelled,
            "l2": source.l2 if isinstance(source, Timing) else "warm",
            "microseconds": self.microseconds,
            **{
                f"{state}_microseconds": self.time_with(state) if is_modelled else None
                for state in _L2_STATES
            },
            "bytes": self.bytes_moved,
            "bursts": self.bursts,
            "pipes": self.pipes,
            "roofline_microseconds": self.roofline_us,
            "limit": self.limit and self.limit.name,
            "limit_microseconds": self.limit and self.limit.microseconds,
            "limit_share": self.limit_share,
            "bottleneck": self.bottleneck,
            "notes": self.notes,
            "launches": launches,
        }


def _traffic_in_words(traffic: Traffic) -> str:
    return (
        f"{counted(traffic.bytes, 'byte')} in {counted(traffic.bursts, 'burst')} "
        f"of {counted(traffic.calls, 'call')}"
    )
