"""Ties an element of a result to the core and the tile that wrote it."""

import bisect
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.parameters import parameter_name

from ..arrays import parts, widen
from ..calling.abi import Launch, Operand
from ..calling.calls import Call
from .cases import reduces, tiles_before


@attrs.frozen(kw_only=True)
class Mistake:
    """A wrong element. It has no core if none wrote it, or if the plan does not say."""

    name: str
    index: tuple[int, ...]
    actual: str
    expected: str
    inputs: Mapping[str, str]  # their values at that index, where that has a meaning
    core: int | None = None
    tile: int | None = None  # counted from 0 on each core
    key: int | None = None  # None: no launch writes the element
    layout: str | None = None  # steps may each have their own
    is_total: bool = False  # all cores had a part in it

    def __str__(self) -> str:
        if self.key is None:
            where = "which no kernel is meant to write"
        elif self.layout is None:
            where = f"written by a step of key {self.key}"
        elif self.is_total:
            where = f"reduced over all cores (key {self.key}, {self.layout})"
        elif self.core is None:
            where = f"written by key {self.key}, {self.layout}"
        else:
            where = (
                f"core {self.core}, tile {self.tile} (key {self.key}, {self.layout})"
            )
        lines = [
            f"first at {self.name}[{', '.join(map(str, self.index)) or '()'}], {where}",
            f"  got      {self.actual}",
            f"  expected {self.expected}",
        ]
        if self.inputs:
            given = ", ".join(f"{name} = {v}" for name, v in self.inputs.items())
            lines.append(f"  from     {given}")
        return "\n".join(lines)


def describe_mistake(
    call: Call, name: str, at: int, actual: NDArray[Any], expected: NDArray[Any]
) -> Mistake:
    """`at` is a flat index into the array `name`."""
    index = tuple(map(int, np.unravel_index(at, actual.shape)))
    mistake = Mistake(
        name=name,
        index=index,
        actual=_shown(actual, index, bits=True),
        expected=_shown(expected, index, bits=True),
        inputs={},
    )
    if call.program.unit.has_steps:  # the plan does not say which step wrote it
        for launch, _ in _writes(call, parameter_name(name)):
            inputs = {} if reduces(launch) else _alongside(call, name, index)
            return attrs.evolve(mistake, key=launch.key, inputs=inputs)
    for launch, operand in reversed(list(_writes(call, name))):
        places = _places(operand, actual.itemsize)
        found = np.flatnonzero(places == at)
        if found.size == 0:
            continue
        mistake = attrs.evolve(mistake, key=launch.key, layout=launch.layout)
        if launch.kernel.synchronises and places.size == 1:
            return attrs.evolve(mistake, is_total=True)
        if not _runs_in_order(call, launch, places.size):
            return mistake
        core, tile = _locate(launch, int(found[0]), places.size)
        inputs = _inputs(call, launch, index, int(found[0]), places.size)
        return attrs.evolve(mistake, core=core, tile=tile, inputs=inputs)
    return mistake


def untouched(call: Call, name: str, array: NDArray[Any]) -> NDArray[np.bool_] | slice:
    """Selects the elements of the flat array that the plan does not write."""
    if call.program.unit.has_steps:
        return slice(0 if name in call.written else None)
    operands = [operand for _, operand in _writes(call, name)]
    if not operands:
        return slice(None)
    if any(o.count * o.width == array.nbytes for o in operands):
        return slice(0)
    kept = np.ones(array.size, bool)
    for operand in operands:
        kept[_places(operand, array.itemsize)] = False
    return kept


def _writes(call: Call, name: str) -> Iterator[tuple[Launch, Operand]]:
    for launch in call.plan.launches:
        for operand in launch.operands:
            parameter = call.program.parameters[operand.parameter]
            if operand.written and operand.count and parameter.name == name:
                yield launch, operand


def _places(operand: Operand, itemsize: int) -> NDArray[np.intp]:
    """The flat indices of an operand's elements, in the order of the kernel's loop."""
    starts = operand.offset + operand.step * np.arange(operand.count)
    return np.ravel(starts[:, None] + np.arange(0, operand.width, itemsize)) // itemsize


def _runs_in_order(call: Call, launch: Launch, places: int) -> bool:
    """Whether the launch's shares are stretches of an output of so many elements."""
    is_rearranged = launch.layout == "gathered" and call.program.kind == "operator"
    is_last = launch.main_sweep == launch.sweeps - 1
    return is_last and not is_rearranged and places >= launch.total


def _locate(launch: Launch, place: int, places: int) -> tuple[int, int]:
    """The core and the tile of an operand's `place`th element."""
    index = place * launch.total // places
    starts = [0, *itertools.accumulate(launch.shares[:-1])]
    core = bisect.bisect_right(starts, index) - 1
    tile = tiles_before(launch, starts[core], index)
    columns = places // launch.total
    if columns > launch.tile:  # each row takes several tiles
        tile = tile * -(-columns // launch.tile) + place % columns // launch.tile
    return core, tile


def _inputs(
    call: Call, launch: Launch, index: tuple[int, ...], place: int, places: int
) -> dict[str, str]:
    inputs = {}
    for operand in launch.operands:
        name = call.program.parameters[operand.parameter].name
        array = call.arrays[name]
        if operand.written or not isinstance(array, np.ndarray):
            continue
        own = _places(operand, array.itemsize)
        if own.size == places:
            inputs[name] = _shown(np.ravel(array), (own[place],))
        elif call.program.kind == "operator" and _broadcasts(call, launch):
            axes = zip(index[::-1], array.shape[::-1], strict=False)
            if array.ndim <= len(index):
                inputs[name] = _shown(array, tuple(i % n for i, n in axes)[::-1])
    return inputs


def _alongside(call: Call, name: str, index: tuple[int, ...]) -> dict[str, str]:
    """For `ys[3]`, the element at this index of each `xs[3]` that has its shape."""
    place, written = name.removeprefix(parameter_name(name)), call.arrays[name]
    others = (p.name + place for p in call.program.tensors if p.role != "out")
    return {
        other: _shown(array, index)
        for other in others
        if place and isinstance(array := call.arrays.get(other), np.ndarray)
        if written is not None and array.shape == written.shape
    }


def _broadcasts(call: Call, launch: Launch) -> bool:
    """Whether each result is likely to come from the inputs at its own index."""
    shapes = {
        p.name: a.shape or ()
        for p in call.program.tensors
        if (a := call.arrays.get(p.name)) is not None
    }
    try:
        whole = np.broadcast_shapes(*shapes.values())
    except ValueError:
        return False
    return not reduces(launch) and all(shapes[p.name] == whole for p in call.results)


def _shown(array: NDArray[Any], index: tuple[int, ...], bits: bool = False) -> str:
    element = np.asarray(array[index], array.dtype)
    value = widen(element).item()
    text = f"{value:.9g}" if isinstance(value, float | complex) else str(value)
    if not bits or isinstance(value, int):
        return text
    words = parts(element)
    digits = 2 * words.itemsize
    shown = (f"0x{word:0{digits}x}" for word in words.view(f"u{words.itemsize}")[0])
    return f"{text} ({' '.join(shown)})"
