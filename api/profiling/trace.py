"""A timeline in the Trace Event format, which Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dslc.runtime.timing import LaunchTiming

from .timeline import PIPES, slices

_VERSION = 1
_CALL = 1  # the process of the launches; the cores' follow


def trace_text(launches: Sequence[LaunchTiming], about: Mapping[str, str]) -> str:
    """A process for each core, and in it a thread for each pipe."""
    # Perfetto sorts processes by name.
    cores = {span.block for launch in launches for span in launch.timeline}
    events = [*_names(_CALL, f"call of {about['name']}, modelled", ["launches"])]
    for core in sorted(cores):
        titles = [f"{pipe} ({job})" for pipe, job in PIPES.items()]
        events += _names(_CALL + 1 + core, f"core {core:02}", titles)
    start = 0
    for launch in launches:
        events += _launch(launch, start)
        start += round(launch.microseconds * 1000)
    trace = {
        "displayTimeUnit": "ns",
        "otherData": {"version": _VERSION, **about},
        "traceEvents": events,
    }
    return json.dumps(trace, separators=(",", ":"))


def _track(process: int, thread: int) -> dict[str, int]:
    """No two threads may have the same number, whatever their processes."""
    return {"pid": process, "tid": 1000 + process * len(PIPES) + thread}


def _names(process: int, title: str, threads: list[str]) -> Iterator[dict[str, Any]]:
    def note(thread: int, kind: str, **arguments: object) -> dict[str, Any]:
        return {"ph": "M", **_track(process, thread), "name": kind, "args": arguments}

    yield note(0, "process_name", name=title)
    yield note(0, "process_sort_index", sort_index=process)
    for number, thread in enumerate(threads):
        yield note(number, "thread_name", name=thread)


def _launch(launch: LaunchTiming, start: int) -> Iterator[dict[str, Any]]:
    def event(name: str, begin: int, end: int) -> dict[str, Any]:
        times = {"ts": (start + begin) / 1000, "dur": (end - begin) / 1000}
        return {"ph": "X", "name": name, **times}

    whole = event(launch.kernel, 0, round(launch.microseconds * 1000))
    facts = {"cores": launch.cores, "timeline_cut": launch.timeline_cut}
    yield whole | _track(_CALL, 0) | {"args": facts}
    yield event("launch overhead", 0, round(launch.launch_us * 1000)) | _track(_CALL, 0)
    for (core, pipe), track in slices(launch.timeline).items():
        where = _track(_CALL + 1 + core, list(PIPES).index(pipe))
        for each in track:
            arguments: dict[str, object] = {"source": each.place}
            if each.span.bytes:
                flight = round(each.span.end_us - each.span.begin_us, 3)
                arguments |= {"bytes": each.span.bytes, "in_flight_us": flight}
            own = event(each.span.name, each.begin, each.end)
            yield own | where | {"args": arguments}
