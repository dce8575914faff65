"""The named values and the prints of a call, from builds that also store them."""

import collections
import contextlib
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.dsl.decorators import Entry
from dslc.lowering.diagnostics import CompileError, suggest
from dslc.lowering.program import Program
from dslc.lowering.watch import LOG, Place, Record, Watch

from ..calling.abi import EntryPoint
from ..calling.binding import Array, Binding, Placeholder
from ..calling.calls import Call, Machine
from ..calling.device import DeviceArray
from ..errors import ArgumentError
from .compiling import compile_with
from .outer_names import OuterNames

_UNWRITTEN = 0xA5


class Values(dict[str, Any]):
    """A call's named values, in the order in which the body names them.

    A name has its last value; an earlier one is under `name@line`. A name in a loop of
    run-time length has a list, with a value for each turn.
    """

    def __missing__(self, name: str) -> Any:
        raise KeyError(self.lacks(name))

    def lacks(self, name: str) -> str:
        advice = suggest(str(name), self, f"it has: {', '.join(self) or 'none'}")
        return f"the call has no value named `{name}`; {advice}"


class _Logged(NamedTuple):
    record: Record
    pieces: list[Any]  # text, shapes and arrays; None for an array that nothing stored


class Watcher:
    """Makes these builds of one entry as calls need them, and keeps them."""

    def __init__(self, entry: Entry | None) -> None:
        self._entry = entry
        self._names = entry and OuterNames(entry)
        self._builds: dict[object, tuple[Watch, Program | CompileError]] = {}

    def values(self, call: Call) -> Values:
        """Changes none of the call's arrays."""
        found: dict[Place, Any] = {}
        for record, (array,) in self._named(call, None):
            assert record.place
            if array is not None and record.in_loop:
                found.setdefault(record.place, []).append(array)
            elif array is not None:
                found[record.place] = array
        met = self._build(call, False, None)[0].places
        order = sorted(filter(found.__contains__, met), key=lambda p: p.line > 0)
        lasts = {place.name: place for place in order}
        return Values(
            (p.name if lasts[p.name] == p else f"{p.name}@{p.line}", found[p])
            for p in order
        )

    def printed(self, call: Call) -> str:
        """What the body's prints say. Changes none of the call's arrays."""
        lines, unit = [], call.program.unit
        try:
            log = self._log(call, True, None) if unit.prints else []
        except CompileError as failure:
            raise ArgumentError(
                f"it compiles only without one of its prints:\n{failure}"
            ) from None
        for record, pieces in log:
            may_not_run = record.in_loop and unit.device_loops
            if not (may_not_run and any(piece is None for piece in pieces)):
                words = ("<not stored>" if p is None else str(p) for p in pieces)
                lines.append("".join(words) + "\n")
        return "".join(lines)

    def _named(self, call: Call, only: frozenset[Place] | None) -> list[_Logged]:
        """Values that are too many for one kernel, or for UB, are taken in halves."""
        watch, _ = self._build(call, False, only)
        places = [place for place in watch.places if only is None or place in only]
        try:
            return self._log(call, False, only) if places else []
        except (CompileError, ArgumentError) as failure:
            if len(places) == 1:
                message = "dslc: `%s` is left out of the values: %s"
                reason = getattr(failure, "message", failure)
                logging.getLogger("dslc").warning(message, places[0].name, reason)
                return []
        halves = places[: len(places) // 2], places[len(places) // 2 :]
        return [each for half in halves for each in self._named(call, frozenset(half))]

    def _build(
        self, call: Call, prints: bool, only: frozenset[Place] | None
    ) -> tuple[Watch, Program | CompileError]:
        signature = tuple(call.binding.dtypes[p.name] for p in call.program.tensors)
        for name, array in call.binding.arrays.items():
            if isinstance(array, Placeholder) and name not in call.written:
                raise ArgumentError(f"`{name}` has no data to compute values from")
        if (key := (signature, prints, only)) not in self._builds:
            if self._entry is None or OuterNames(self._entry) != self._names:
                raise ArgumentError(
                    "a constant or a function that it uses has changed since it was "
                    "loaded; load it again"
                )
            watch = Watch(signature, prints, only)
            try:
                program = compile_with(self._entry, call.program.chip, watch=watch)
                self._builds[key] = watch, program
            except CompileError as failure:
                self._builds[key] = watch, failure
        return self._builds[key]

    def _log(
        self, call: Call, prints: bool, only: frozenset[Place] | None
    ) -> list[_Logged]:
        watch, program = self._build(call, prints, only)
        if isinstance(program, CompileError):
            raise program
        if not watch.outputs:
            return []
        items = _run(call, program, watch)
        records, log = list(watch.records), []
        while items[LOG]:
            record = records[items[LOG].popleft().shape[1]]
            log.append(_Logged(record, _pieces(record, items)))
        return log


def _pieces(record: Record, items: Mapping[str, Any]) -> list[Any]:
    found: list[Any] = []
    for piece in record.pieces:
        if isinstance(piece, str):
            found.append(piece)
            continue
        item = items[piece.output].popleft()
        if piece.kind == "mask":
            whole = found.pop()
            item = None if whole is None or item is None else whole[item]
        found.append(item.shape if piece.kind == "shape" else item)
    return found


def _run(call: Call, program: Program, watch: Watch) -> dict[str, Any]:
    """The items of each further output."""
    entry_point = EntryPoint(program, call.machine.backend.build(program))
    machine = attrs.evolve(call.machine, program=program, entry_point=entry_point)
    dtypes = {**call.binding.dtypes, **watch.outputs}
    binding = attrs.evolve(apart(call), dtypes=dtypes)
    planned = _planned(machine, binding)
    names = {
        p.name: planned.names_of(p) for p in program.tensors[-len(watch.outputs) :]
    }
    stored = [name for output in names if output != LOG for name in names[output]]

    def run(fill: int) -> dict[str, Any]:
        filled = {name: _filled(planned.arrays[name], fill) for name in stored}
        lengths = {name: len(names[name]) for name in names if name != LOG}
        given = attrs.evolve(
            binding,
            arrays={**apart(call).arrays, **filled},
            lengths={**binding.lengths, **lengths},
        )
        return Call(planned.machine, given).run()

    # A loop on the device may have no turn. What holds either fill was never stored.
    results = run(_UNWRITTEN)
    if doubtful := [name for name in stored if _holds(results[name], _UNWRITTEN)]:
        again = run(0)
        results |= {name: None for name in doubtful if _holds(again[name], 0)}
    return {
        output: collections.deque(results[name] for name in own)
        for output, own in names.items()
    }


def _planned(machine: Machine, binding: Binding) -> Call:
    """The further stores need buffers, for which a shrunk UB grows again."""
    most = machine.program.chip.arch.host_ub_bytes
    while machine.platform.ub_bytes < most:
        with contextlib.suppress(ArgumentError):
            return Call(machine, binding)
        ub_bytes = min(2 * machine.platform.ub_bytes, most)
        platform = attrs.evolve(machine.platform, ub_bytes=ub_bytes)
        machine = attrs.evolve(machine, platform=platform)
    return Call(machine, binding)


def apart(call: Call) -> Binding:
    """The call's arguments, on the host, with a copy of each array that it writes."""
    written = set(call.written)

    def copy(name: str, array: Array | None) -> Array | None:
        if isinstance(array, DeviceArray):
            return array.numpy().copy()
        is_changed = isinstance(array, np.ndarray) and name in written
        return np.array(array) if is_changed else array

    arrays = {name: copy(name, array) for name, array in call.binding.arrays.items()}
    return attrs.evolve(call.binding, arrays=arrays)


def _filled(like: Any, byte: int) -> NDArray[Any]:
    array = np.empty(like.shape, like.dtype)
    array.reshape(-1).view(np.uint8)[:] = byte
    return array


def _holds(array: NDArray[Any], byte: int) -> bool:
    return bool(array.size and np.all(array.reshape(-1).view(np.uint8) == byte))
