"""Orders a kernel's work into phases, and puts its copies around the instructions.

A tile that holds all it needs takes one phase. A reduction over more than a tile
streams: the data passes through UB once for each level of reductions that depend on
each other, and once more if elements are stored.
"""

import math

from ..chips import Chip
from ..dtypes import FLOAT32, DType
from ..ir import scalars
from ..ir.kernel import REDUCTIONS, Extent, Form, Kernel, Store, Value
from ..ir.machine import (
    Helper,
    Instruction,
    Layout,
    Machine,
    Phase,
    Ref,
    Register,
    Transfer,
)
from .assembler import Assembler, literal, storage, times
from .layouts import SPANNED_BYTES, ascends
from .legalise import REDUCTION_NAMES, Legaliser

_TILE, _ROW = Form(Extent.TILE), Form(Extent.ROW)


def schedule(kernel: Kernel, layout: Layout, chip: Chip) -> Machine:
    return _Scheduler(kernel, layout, chip).run()


class _Scheduler:
    def __init__(self, kernel: Kernel, layout: Layout, chip: Chip) -> None:
        self._kernel = kernel
        self._layout = layout
        self._streams = Machine(kernel, layout, (), {}).streams
        self._out = Assembler(chip, self._streams, kernel.span)
        self._values = Legaliser(self._out, self._load, kernel.names)
        self._transfers: dict[Value, Transfer] = {}
        self._loads: list[Transfer] = []
        self._phases: list[Phase] = []

    def run(self) -> Machine:
        if self._kernel.loop.kind == "whole":
            self._read_before_overwriting()
        if self._streams:
            for number, level in enumerate(_levels(self._kernel), 1):
                self._reduce(level, f"Pass{number}")
        results = [(store, *self._result(store)) for store in self._kernel.stores]
        self._close("", self._stores(results))
        return Machine(
            self._kernel, self._layout, tuple(self._phases), self._values.names
        )

    def _close(self, name: str, stores: list[Transfer]) -> None:
        """Ends a pass: first the work that is done once, then the loop."""
        out = self._out
        for looped, instructions in ((False, out.once), (True, out.looped)):
            loads, drains = (
                tuple(t for t in dict.fromkeys(transfers) if self._is_once(t) != looped)
                for transfers in (self._loads, stores)
            )
            if loads or instructions or drains:
                title = name if looped else f"{name}Setup" if name else "Result"
                self._phases.append(
                    Phase(title, looped, loads, tuple(instructions), drains)
                )
        out.once, out.looped, self._loads = [], [], []
        self._values.forget_tile()

    def _is_once(self, transfer: Transfer) -> bool:
        return self._streams and transfer.access.form.extent is Extent.ROW

    # Loads

    def _load(self, value: Value) -> Ref:
        if value not in self._transfers:
            self._transfers[value] = self._load_transfer(value)
        transfer, out = self._transfers[value], self._out
        self._loads.append(transfer)
        register, helper = transfer.register, transfer.helper
        raw = Ref(register, register.dtype)
        if helper and self._layout.name != "compact":
            pitch = (
                SPANNED_BYTES // helper.element_bytes if self._layout.increments else 1
            )
            return out.rearrange("Pack", helper, raw, pitch, 1)
        if self._is_once(transfer):  # it outlives its turn in the queue
            return out.move(raw, self._register_form(transfer.access.form, value.dtype))
        return raw

    def _read_before_overwriting(self) -> None:
        """Every core reads a single element, and one may then overwrite it.

        So they read it first, and all meet before the stores: in a reduction's
        exchange, or else in one of no meaning.
        """
        kernel, out = self._kernel, self._out
        stored = {s.value.dtype.size for s in kernel.stores if s.access.form == _ROW}
        exposed = [
            load.value
            for load in kernel.loads
            if load.access.form == _ROW and load.value.dtype.size in stored
        ]
        for value in exposed:
            self._values.stored(value, _ROW)
        if exposed and not _levels(kernel):
            out.reduce_cores("Sum", out.fill(literal(0, FLOAT32), _ROW))
            self._close("Meet", [])

    def _load_transfer(self, value: Value) -> Transfer:
        load = next(load for load in self._kernel.loads if load.value is value)
        assert load.queue is not None
        dtype, helper = value.dtype, None
        form = self._register_form(load.access.form, dtype)
        if load.access in self._layout.increments:
            helper = Helper("StridedVector", dtype.size)
            if self._layout.name == "gathered":
                form = times(form, SPANNED_BYTES // dtype.size)
        elif load.access in self._layout.broadcasts:
            in_rows = self._kernel.loop.kind == "rows"
            helper = Helper(
                "BroadcastRows" if in_rows else "BroadcastInput", dtype.size
            )
        return Transfer(
            load.access, Register(storage(dtype), form), load.queue, value.span, helper
        )

    def _register_form(self, form: Form, dtype: DType) -> Form:
        return times(self._values.actual(form), dtype.lanes)

    # Stores

    def _result(self, store: Store) -> tuple[Ref, Helper | None]:
        access, dtype, out = store.access, store.value.dtype, self._out
        result = self._values.stored(store.value, access.form)
        if access not in self._layout.increments:
            return result, None
        helper = Helper("StridedVector", dtype.size)
        in_order = ascends(self._layout.increments[access]) == scalars.TRUE
        compact = out.chip.arch.compact_copies
        if self._layout.name == "compact" or (compact and in_order):
            return result, helper
        out.span = store.span
        return (
            out.rearrange(
                "Unpack", helper, result, 1, 1 if compact else 32 // dtype.size
            ),
            helper,
        )

    def _stores(
        self, results: list[tuple[Store, Ref, Helper | None]]
    ) -> list[Transfer]:
        """A result is stored from its own queue; a load that no instruction reads, from
        the queue that it came in by. Any other is moved first."""
        out = self._out
        earlier = [each for phase in self._phases for each in phase.instructions]
        loaded = {transfer.register for transfer in self._transfers.values()}
        read = {r for each in (*earlier, *out.once, *out.looped) for r in each.reads}
        outliving = {r for each in out.looped for r in each.reads} & _written(out.once)
        taken = _written(earlier) | outliving | (loaded & read)
        transfers = []
        for store, result, helper in results:
            assert store.queue is not None
            if result.register in taken:
                out.span = store.span
                result = out.move(
                    result, self._register_form(store.access.form, store.value.dtype)
                )
            if result.register not in loaded:
                taken.add(result.register)
            transfers.append(
                Transfer(store.access, result.register, store.queue, store.span, helper)
            )
        return transfers

    # Reductions

    def _reduce(self, level: list[Value], name: str) -> None:
        """Each index of the tile accumulates its own total; those are reduced last."""
        out, totals = self._out, []
        for value in level:
            with self._values.working_on(value):
                x = self._values.wide(value.operands[0], _TILE)
                start = literal(_identity(value.op, x.dtype), x.dtype)
                total = out.emit("Duplicate", x.dtype, _TILE, start, once=True)
                opcode = "Add" if value.op == "sum" else REDUCTION_NAMES[value.op]
                out.emit(opcode, x.dtype, _TILE, total, x, result=total.register)
                totals.append(total)
                self._values.names[total.register] = f"running{value.op.title()}"
        self._close(name, [])
        for value, total in zip(level, totals, strict=True):
            with self._values.working_on(value):
                result = out.reduce_rows(REDUCTION_NAMES[value.op], total)
                if self._kernel.loop.kind == "whole":
                    result = out.reduce_cores(REDUCTION_NAMES[value.op], result)
            self._values.set_reduced(value, result)


def _written(instructions: list[Instruction]) -> set[Register]:
    return {each.result.register for each in instructions}


def _levels(kernel: Kernel) -> list[list[Value]]:
    """The reductions, each in the first pass in which all that it needs is known."""
    depths: dict[Value, int] = {}
    levels: list[list[Value]] = []
    for value in kernel.values:
        depths[value] = max((depths[x] for x in value.operands), default=0)
        if value.op in REDUCTIONS:
            if depths[value] == len(levels):
                levels.append([])
            levels[depths[value]].append(value)
            depths[value] += 1
    return levels


def _identity(op: str, dtype: DType) -> float:
    least, most = (-math.inf, math.inf) if dtype == FLOAT32 else dtype.limits
    return {"sum": 0, "max": least, "min": most}[op]
