"""A profile as one HTML page, which refers to nothing outside itself."""

import json
import string
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from dslc.runtime.timing import LaunchTiming

from ..calling.describing import buffer_in_words
from .report import Report
from .timeline import PIPES, SPANS_PER_PIPE, costs, slices

_MOST_COSTS = 12


def page_text(report: Report, drawn: Sequence[LaunchTiming]) -> str:
    """`drawn` has the launches with their timelines, or nothing for a measurement."""
    count = len(report.subject.launches)
    sections = (
        _launch(report, index, drawn[index] if drawn else None)
        for index in range(count)
    )
    figures = (
        f'<div class="figure"><span>{heading}</span><b>{_text(figure)}</b>'
        f"<span>{_text(remark)}</span></div>"
        for heading, figure, remark in report.figures()
    )
    return string.Template(_resource("page.html.in")).substitute(
        name=escape(report.subject.name),
        call=escape(report.subject.call),
        method=escape(report.method),
        bottleneck=_text(report.bottleneck),
        notes="".join(f'<p class="quiet">{escape(note)}</p>' for note in report.notes),
        figures="".join(figures),
        launches="\n".join(sections),
        script=_resource("timeline.js.in"),
    )


def _resource(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _text(words: str) -> str:
    return escape(f"{words} ".replace(" us ", "\xa0\xb5s ").rstrip())


def _launch(report: Report, index: int, timing: LaunchTiming | None) -> str:
    subject = report.subject
    facts = subject.launches[index]
    title = f"Launch {index + 1} of {len(subject.launches)}: {facts['class']}"
    parts = [f"<h2>{escape(title)}</h2>"]
    if timing is not None:
        parts += ["<h3>Pipe timeline</h3>", _timeline(timing)]
    if "buffers" in facts:
        parts += ["<h3>UB of each core</h3>", _ub_map(facts, subject.platform.ub_bytes)]
    plan = ([heading, _text(words)] for heading, words in report.launch_rows(index))
    columns = [f"<h3>Plan</h3>{_table('plan', [], plan)}"]
    if timing is not None:
        columns.append(_costs(timing))
    parts.append(f'<div class="columns">{_each("div", columns)}</div>')
    return f"<section>{''.join(parts)}</section>"


def _each(tag: str, items: Iterable[str]) -> str:
    return "".join(f"<{tag}>{item}</{tag}>" for item in items)


def _table(kind: str, heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [_each("th", heads)] if heads else []
    lines += [_each("td", row) for row in rows]
    return f'<table class="{kind}">{_each("tr", lines)}</table>'


def _timeline(timing: LaunchTiming) -> str:
    """Each track is a flat list: the gap before a slice, its length and its label."""
    labels: dict[tuple[str, str, int], int] = {}
    cores: dict[int, dict[str, list[int]]] = {}
    for (core, pipe), track in slices(timing.timeline).items():
        numbers, end = cores.setdefault(core, {}).setdefault(pipe, []), 0
        for each in track:
            label = (each.span.name, each.place, each.span.bytes)
            number = labels.setdefault(label, len(labels))
            numbers += (each.begin - end, each.end - each.begin, number)
            end = each.end
    data = {
        "end": round(timing.microseconds * 1000),
        "launch": round(timing.launch_us * 1000),
        "limit": SPANS_PER_PIPE if timing.timeline_cut else None,
        "pipes": [
            [pipe, job, timing.busy_us[pipe] / timing.microseconds]
            for pipe, job in PIPES.items()
        ],
        "labels": list(labels),
        "cores": list(cores.values()),
    }
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    choices = _each("option", (f"core {core}" for core in cores))
    shown = f"the first {len(cores)} of" if len(cores) < timing.cores else "of"
    return (
        '<div class="timeline"><div class="controls">'
        f'<select aria-label="core">{choices}</select>'
        f'<span class="quiet">{shown} {timing.cores}</span>'
        '<span class="quiet hint">Drag to pan; Ctrl+scroll or double-click to zoom; '
        "point at an instruction for its line.</span>"
        '<button data-zoom="0.4" aria-label="zoom in">+</button>'
        '<button data-zoom="2.5" aria-label="zoom out">&minus;</button>'
        '<button data-zoom="Infinity">All</button></div>'
        '<canvas class="tracks" tabindex="0">The timeline needs JavaScript.</canvas>'
        '<canvas class="overview"></canvas><div class="tip" hidden></div>'
        '<p class="quiet small">Busy is the mean over all cores. For S it includes '
        "the time to issue instructions to the other pipes, which is not drawn.</p>"
        f'<script type="application/json">{packed}</script></div>'
    )


def _ub_map(facts: dict[str, Any], ub_bytes: int) -> str:
    free = ub_bytes - facts["ub_used"]
    rows = [
        [
            f'<i class="swatch {buffer["kind"]}"></i>{escape(buffer["name"])}',
            f"0x{buffer['address']:05x}",
            buffer_in_words(buffer),
        ]
        for buffer in facts["buffers"]
    ]
    rows.append(
        ['<i class="swatch"></i>free', f"0x{facts['ub_used']:05x}", f"{free:,} bytes"]
    )
    blocks = "".join(_blocks(facts["buffers"], ub_bytes))
    return f'<div class="ub">{blocks}</div>{_table("buffers", [], rows)}'


def _blocks(buffers: list[dict[str, Any]], ub_bytes: int) -> Iterator[str]:
    for buffer in buffers:
        for copy in range(buffer["copies"]):
            name = escape(buffer["name"])
            if buffer["copies"] > 1:
                name += f"[{copy}]"
            address, size = buffer["address"] + copy * buffer["bytes"], buffer["bytes"]
            yield (
                f'<div class="{buffer["kind"]}" '
                f'style="left:{address / ub_bytes:.3%};width:{size / ub_bytes:.3%}" '
                f'title="{name}: {size:,} bytes at 0x{address:05x}">'
                f"<span>{name}</span></div>"
            )


def _costs(timing: LaunchTiming) -> str:
    rows = [
        [
            f'<i class="swatch {cost.pipe}"></i>{escape(cost.name)}',
            escape(cost.place),
            f"{cost.count:,}",
            f"{cost.microseconds:,.2f}",
        ]
        for cost in costs(timing)[:_MOST_COSTS]
    ]
    title = "Dearest instructions of core 0"
    if timing.timeline_cut:
        title += ", as far as drawn"
    heads = ["instruction", "source", "calls", "&micro;s"]
    return f"<h3>{title}</h3>{_table('costs', heads, rows)}"
