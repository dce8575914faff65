"""The bodies of CopyIn, Compute and CopyOut."""

from collections.abc import Iterable

from .. import dtypes
from ..chips import Arch
from ..diagnostics import Span
from ..dtypes import DType
from ..ir.instructions import OPCODES
from ..ir.kernel import Extent
from ..ir.machine import Allocation, Instruction, Phase, Ref, Register, Transfer
from ..passes.assembler import EXCHANGE_BYTES
from . import cpp
from .names import Names, camel
from .symbols import Symbols, times

_COLUMNS, _PITCH = "tiling_->rows.columns", "tiling_->rows.pitch"
_TILE = "tiling_->split.tile"


class _Method:
    """The statements of one method, and its local tensors."""

    def __init__(self, symbols: Symbols) -> None:
        self.body: list[cpp.Node] = []
        self._symbols = symbols
        self._names = Names()
        self._buffers: dict[Allocation, str] = {}
        self._views: dict[tuple[Allocation, DType], str] = {}
        self._tensors: dict[Register, str] = {}
        self._line: tuple[str, int] | None = None

    def point_to(self, span: Span) -> None:
        if self._line != (span.file, span.line):
            self._line = (span.file, span.line)
            self.body.append(cpp.origin(span))

    def tensor(self, ref: Ref) -> str:
        register, dtype = ref
        return self._symbols.reinterpret(self._tensors[register], register.dtype, dtype)

    def take(
        self, transfers: Iterable[Transfer], how: str, *kinds: str
    ) -> list[Allocation]:
        """Takes a buffer of each queue of these kinds, by AllocTensor or DeQue."""
        symbols = self._symbols
        found: dict[Allocation, dict[Register, str]] = {}
        for each in transfers:
            queue = symbols.places[each.register]
            if queue.buffer.kind in kinds:
                found.setdefault(queue, {}).setdefault(each.register, each.queue.name)
        for queue, members in found.items():
            shared = len(queue.registers) > 1
            dtype = dtypes.UINT8 if shared else queue.registers[0].dtype
            source = f"{symbols.buffers[queue]}.{how}<{symbols.type(dtype)}>()"
            whole = self._buffers[queue] = self._declare(
                queue.buffer.name, dtype, source
            )
            for register, name in members.items():
                self._tensors[register] = whole
                if shared:
                    before = queue.registers[: queue.registers.index(register)]
                    start = f"[{symbols.side_by_side(before, _TILE)}]" * bool(before)
                    part = symbols.reinterpret(whole + start, dtype, register.dtype)
                    self._tensors[register] = self._declare(name, register.dtype, part)
        return list(found)

    def release(self, queues: list[Allocation], how: str) -> None:
        for queue in queues:
            self.body.append(
                f"{self._symbols.buffers[queue]}.{how}({self._buffers[queue]});"
            )

    def take_temporary(self, register: Register) -> None:
        symbols = self._symbols
        place, dtype = symbols.places[register], register.dtype
        if place.is_queue:
            return
        if (place, dtype) not in self._views:
            is_first = all(other is not place for other, _ in self._views)
            name = place.buffer.name + ("" if is_first else camel(dtype.name))
            source = f"{symbols.buffers[place]}.Get<{symbols.type(dtype)}>()"
            self._views[place, dtype] = self._declare(name, dtype, source)
        self._tensors[register] = self._views[place, dtype]

    def use_authors_name(self, register: Register) -> None:
        name, place = (
            self._symbols.machine.names.get(register),
            self._symbols.places[register],
        )
        if name and not place.is_queue and name != place.buffer.name:
            self._tensors[register] = self._declare(
                name, register.dtype, self._tensors[register]
            )

    def _declare(self, name: str, dtype: DType, source: str) -> str:
        local = self._names.fresh(name, "Local")
        self.body.append(
            f"AscendC::LocalTensor<{self._symbols.type(dtype)}> {local} = {source};"
        )
        return local


def copy_in(symbols: Symbols, phase: Phase) -> list[cpp.Node]:
    method = _Method(symbols)
    queues = method.take(phase.loads, "AllocTensor", "in", "bound")
    for each in phase.loads:
        method.point_to(each.span)
        method.body.append(_copy(symbols, method, each, "Load"))
    method.release(queues, "EnQue")
    return method.body


def copy_out(symbols: Symbols, phase: Phase) -> list[cpp.Node]:
    method = _Method(symbols)
    queues = method.take(phase.stores, "DeQue", "out", "bound")
    by_one_core = symbols.machine.kernel.loop.kind == "whole" and not phase.looped
    updated: set[int] = set()
    for each in phase.stores:
        view = each.access.view
        method.point_to(each.span)
        if view.readable and view.dtype.size in updated:
            reason = "two operands that are updated in place may be the same"
            method.body.append(f"AscendC::PipeBarrier<PIPE_MTE3>();  // {reason}")
        if view.readable:
            updated.add(view.dtype.size)
        store = _copy(symbols, method, each, "Store")
        method.body.append(
            cpp.when("AscendC::GetBlockIdx() == 0", store) if by_one_core else store
        )
    method.release(queues, "FreeTensor")
    return method.body


def _copy(symbols: Symbols, method: _Method, transfer: Transfer, verb: str) -> str:
    access, register = transfer.access, transfer.register
    view, (extent, multiple) = access
    if transfer.helper:
        if verb == "Load" and symbols.machine.layout.name == "gathered":
            verb = "LoadForPack"
        local = method.tensor(Ref(register, register.dtype))
        part = "row, 1, offset, count" if symbols.is_long else "offset, count"
        part = f"row, rows, 0, {_COLUMNS}" if symbols.is_short else part
        return f"{symbols.helpers[transfer.helper]}.{verb}({local}, {part});"
    pitches = symbols.fields.pitches
    pitch = f"tiling_->{pitches[access]}" if access in pitches else _COLUMNS
    start, lengths, rows = "offset", ["count"], []
    if extent is Extent.ROW:
        start = "row" if symbols.is_short or symbols.is_long else ""
        lengths = ["rows" if symbols.is_short else "1"]
    elif symbols.is_long and extent is Extent.TILE:
        start = f"row * {pitch} + offset"
    elif symbols.is_short and extent is Extent.COLUMN:
        start, lengths = "", [_COLUMNS]
    elif symbols.is_short:
        start, lengths, rows = f"row * {pitch}", [_COLUMNS, _PITCH, pitch], ["rows"]
    scale = multiple * view.dtype.lanes
    in_ub = method.tensor(Ref(register, view.dtype))
    in_gm = symbols.globals[access] + f"[{times(start, scale)}]" * bool(start)
    tensors = (in_ub, in_gm) if verb == "Load" else (in_gm, in_ub)
    sizes = (times(length, scale) for length in lengths)
    return cpp.call(f"dslc::{verb}{'Rows' * bool(rows)}", *tensors, *rows, *sizes) + ";"


def compute(symbols: Symbols, phase: Phase, arch: Arch) -> list[cpp.Node]:
    if not phase.instructions:
        return []
    method = _Method(symbols)
    if symbols.is_short and any(map(_counts_the_tile, phase.instructions)):
        method.body.append(f"const uint32_t count = rows * {_PITCH};")
    inputs = method.take(phase.loads, "DeQue", "in")
    outputs = method.take(phase.stores, "AllocTensor", "out")
    for each in phase.instructions:
        for register in (*each.writes, *each.reads):
            method.take_temporary(register)
    for each in phase.instructions:
        method.point_to(each.span)
        method.body += ["AscendC::PipeBarrier<PIPE_V>();"] * each.barrier
        method.use_authors_name(each.result.register)
        method.body.append(_instruction(symbols, method, phase, each, arch))
    method.release(outputs, "EnQue")
    method.release(inputs, "FreeTensor")
    return method.body


def _counts_the_tile(instruction: Instruction) -> bool:
    tail = "".join(OPCODES[instruction.opcode].tail)
    return instruction.form.extent is Extent.TILE and "{count}" in tail


def _instruction(
    symbols: Symbols,
    method: _Method,
    phase: Phase,
    instruction: Instruction,
    arch: Arch,
) -> str:
    opcode, blanks = OPCODES[instruction.opcode], _blanks(symbols, phase, instruction)
    name = opcode.call.format(**blanks)
    if instruction.helper:
        name = symbols.helpers[instruction.helper] + name
    if opcode.keeps_subnormals and arch.flushes_subnormals:
        name = opcode.keeps_subnormals
    arguments = (
        method.tensor(each) if isinstance(each, Ref) else symbols.immediate(each)
        for each in (instruction.result, *instruction.operands, *instruction.scratch)
    )
    tail = (part.format(**blanks) for part in opcode.tail)
    return cpp.call(name, *arguments, *tail) + ";"


def _blanks(
    symbols: Symbols, phase: Phase, instruction: Instruction
) -> dict[str, object]:
    """What the instruction table's placeholders stand for."""
    machine, (extent, multiple) = symbols.machine, instruction.form
    count, rows, columns, pitch = "count", "rows", _COLUMNS, _PITCH
    if machine.streams:
        # The totals of a reduction fill a whole tile; a piece of data may be shorter.
        count = "count" if phase.looped else _TILE
        rows, columns, pitch = "1", count, _TILE
    lengths = {Extent.TILE: count, Extent.ROW: rows, Extent.COLUMN: columns}
    types = [
        symbols.type(each.dtype)
        for each in instruction.operands
        if isinstance(each, Ref) and not each.register.is_mask
    ]
    blanks: dict[str, object] = {
        "count": times(lengths[extent], multiple),
        "rows": rows,
        "columns": columns,
        "pitch": pitch,
        "detail": instruction.detail,
        "type": types[0] if types else "",
    }
    if instruction.opcode == "ReduceCores":
        offset = machine.exchanges.index(instruction) * EXCHANGE_BYTES
        blanks["exchange"] = "workspace_" + f" + {offset}" * bool(offset)
        blanks["cores"] = "tiling_->split.cores"
    return blanks
