"""A call and its launches, as the commands report them."""

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .abi import Launch, Step
from .calls import Call

_MOST_SHOWN = 4  # of a list's tensors
_MOST_STEPS = 8
_BUFFER_KINDS = {
    "in": "input queue",
    "out": "output queue",
    "bound": "in-and-out queue",
}


def tensor_types(call: Call) -> dict[str, str]:
    """The dtype and shape of each array."""
    return {
        name: f"{array.dtype.name}{list(array.shape or ())}"
        for name, array in call.arrays.items()
        if array is not None
    }


def call_in_words(call: Call) -> str:
    values: dict[str, object] = {**tensor_types(call)}
    for name, value in call.binding.scalars.items():
        values[name] = abridged(value, 8) if isinstance(value, tuple) else value
    for each in call.program.tensors:
        if each.is_list:
            values[each.name] = abridged(call.value_of(each, values))
        elif each.is_scalar and isinstance(
            number := call.arrays[each.name], np.ndarray
        ):
            values[each.name] = number.item()
    listed = (f"{p.name}={values.get(p.name)}" for p in call.program.parameters)
    return f"{call.program.name}({', '.join(listed)})"


def abridged(items: Sequence[object], most: int = _MOST_SHOWN) -> str:
    more = f", and {len(items) - most} more" if items[most:] else ""
    return f"[{', '.join(map(str, items[:most]))}{more}]"


def operand_bytes(launch: Launch) -> int:
    return sum(operand.count * operand.width for operand in launch.operands)


def launch_facts(call: Call, launch: Launch) -> dict[str, Any]:
    """A launch as JSON holds it."""
    kernel = launch.kernel
    buffers, address = [], 0
    for buffer in launch.buffers:
        size = buffer.size(launch.tile)
        facts = {"name": buffer.name, "kind": buffer.kind, "copies": buffer.copies}
        buffers.append({**facts, "address": address, "bytes": size})
        address += size * buffer.copies
    numbers = ("key", "cores", "shares", "total", "unit", "tile", "max_tile")
    return {
        "kernel": kernel.name,
        "class": kernel.sweeps[launch.main_sweep].cpp_name,
        "layout": launch.layout,
        "sweeps": launch.sweeps,
        "file": kernel.span.file,
        "line": kernel.span.line,
        "source": kernel.span.text.strip(),
        **{name: getattr(launch, name) for name in numbers},
        "buffers": buffers,
        "ub_used": address,
        "tuned_by": call.program.tuning_file if launch.is_tuned else None,
        **({"steps": list(map(_step_facts, launch.steps))} if launch.steps else {}),
        **({"scalar_loop": launch.last_resort} if launch.last_resort else {}),
    }


def _step_facts(step: Step) -> dict[str, Any]:
    span = step.kernel.span
    facts = {"file": span.file, "line": span.line, "source": span.text.strip()}
    numbers = ("wave", "first_core", "cores", "elements")
    return facts | {name: getattr(step, name) for name in numbers}


def launch_in_words(facts: dict[str, Any], ub_bytes: int) -> Iterator[tuple[str, str]]:
    """Headings, and what `launch_facts` says under each."""
    if "layout" not in facts:  # of a folder, whose tiling data only its kernel reads
        yield "kernel", f"{facts['class']}, tiling key {facts['key']}"
        yield "blocks", str(facts["cores"])
        return
    by_rows = facts["layout"] == "short rows"
    things = "rows" if by_rows else "elements"
    runs = itertools.groupby(facts["shares"])
    split = " + ".join(f"{len(list(run))} x {share:,}" for share, run in runs)
    if "steps" in facts:
        yield from _steps_in_words(facts)
    yield "path", _source_line(facts)
    yield "kernel", f"{facts['class']}, tiling key {facts['key']}, {facts['layout']}"
    if facts["sweeps"] > 1 and "steps" not in facts:
        yield "sweeps", f"{facts['sweeps']}; the figures below are of the largest"
    cores = str(len(facts["shares"]))
    if len(facts["shares"]) < facts["cores"]:
        cores += f" of the {facts['cores']} launched,"
    yield "cores", (
        f"{cores} for {facts['total']:,} {things}, "
        f"in units of {facts['unit']:,}: {split}"
    )
    tiles = f"{facts['tile']:,} elements, of at most {facts['max_tile']:,}"
    if not by_rows and facts["shares"]:
        tiles += f"; {-(-max(facts['shares']) // facts['tile']):,} on the busiest core"
    yield "tiles", tiles
    if "scalar_loop" in facts:
        yield "scalar", f"a loop on the scalar pipe: {facts['scalar_loop']}"
    if facts["tuned_by"]:
        yield "tuned", f"by {facts['tuned_by']}"
    used = facts["ub_used"]
    yield "UB", f"{used:,} of {ub_bytes:,} bytes ({used / ub_bytes:.0%})"


def _source_line(facts: dict[str, Any]) -> str:
    return f"{os.path.basename(facts['file'])}:{facts['line']}: {facts['source']}"


def _steps_in_words(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    steps = facts["steps"]
    waves = counted(len({step["wave"] for step in steps}), "wave")
    yield "steps", f"{len(steps):,} in {waves}, on {counted(facts['cores'], 'core')}"
    ranked = sorted(range(len(steps)), key=lambda at: -steps[at]["elements"])
    for at in sorted(ranked[:_MOST_STEPS]):
        step = steps[at]
        first, last = step["first_core"], step["first_core"] + step["cores"] - 1
        cores = f"core {first}" if last <= first else f"cores {first} to {last}"
        work = f"{counted(step['elements'], 'element')} on {cores}"
        work = work if step["elements"] else "no elements"
        yield "", f"step {at}, wave {step['wave']}: {work}; {_source_line(step)}"
    if others := len(ranked[_MOST_STEPS:]):
        yield "", f"and {others:,} more, none of them larger"
    yield "", "the figures below are of the largest sweep of any step"


def buffer_in_words(buffer: dict[str, Any]) -> str:
    kind = _BUFFER_KINDS.get(buffer["kind"], buffer["kind"])
    return f"{buffer['copies']} x {buffer['bytes']:,} bytes, {kind}"


def counted(count: int, noun: str) -> str:
    plural = "" if count == 1 else "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{plural}"
