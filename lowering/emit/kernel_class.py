"""One variant as a class: Init, Process, and CopyIn, Compute and CopyOut."""

from collections.abc import Iterable
from fractions import Fraction

from .. import dtypes
from ..diagnostics import Span
from ..dtypes import DType
from ..ir.instructions import OPCODES
from ..ir.kernel import Access, Extent, Form
from ..ir.machine import (
    Allocation,
    Helper,
    Immediate,
    Instruction,
    Phase,
    Ref,
    Register,
    Size,
    Transfer,
)
from ..ir.unit import Unit, Variant
from ..passes.allocate import size_of
from ..passes.assembler import EXCHANGE_BYTES
from . import cpp
from .names import Names, camel, plain
from .tiling_data import Fields

INLINE = "__aicore__ inline void"
_QUEUE_TYPES = {
    "in": "AscendC::TQue<AscendC::TPosition::VECIN, 1>",
    "out": "AscendC::TQue<AscendC::TPosition::VECOUT, 1>",
    "bound": "AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1>",
}
_HELPER_HEADERS = {
    "StridedVector": "dslc_strided.h",
    "BroadcastInput": "dslc_broadcast.h",
    "Interleaver": "dslc_gather.h",
}


class KernelClass:
    """With `generic`, that type is written as T, so that variants can share a template."""

    def __init__(
        self, unit: Unit, variant: Variant, fields: Fields, generic: str | None
    ) -> None:
        self._machine = machine = variant.machine
        self._fields = fields
        self._generic = generic
        self._is_950 = unit.chip.arch.number == 3510
        self._is_short = machine.layout.name == "short rows"
        self._is_long = machine.layout.name == "long rows"
        self._places = {r: each for each in machine.allocations for r in each.registers}
        self._transfers = [*machine.loads, *machine.stores]
        names = Names()
        self._buffers = {
            each: names.fresh(
                each.buffer.name,
                "Queue" if each.buffer.kind in _QUEUE_TYPES else "Buffer",
            )
            + "_"
            for each in machine.allocations
        }
        self._globals: dict[Access, str] = {}
        self._helpers: dict[Helper, str] = {}
        for each in self._transfers:
            name = each.access.view.name
            if each.helper:
                self._helpers[each.helper] = (
                    names.fresh(name, "Writer" if each in machine.stores else "Reader")
                    + "_"
                )
            elif each.access not in self._globals:
                self._globals[each.access] = names.fresh(name, "Gm") + "_"
        for instruction in machine.instructions:
            if instruction.helper and instruction.helper not in self._helpers:
                self._helpers[instruction.helper] = names.fresh("interleaver") + "_"
        # Init takes one address for each parameter of the entry that the kernel touches.
        self.addresses: dict[str, str] = {}
        for each in self._transfers:
            view = each.access.view
            if view.parameter not in self.addresses:
                self.addresses[view.parameter] = names.fresh(view.name)

    @property
    def headers(self) -> set[str]:
        machine = self._machine
        opcodes = [OPCODES[each.opcode] for each in machine.instructions]
        found = {opcode.header for opcode in opcodes} | {"dslc_kernel.h"}
        found |= {_HELPER_HEADERS[helper.kind] for helper in self._helpers}
        if self._is_950 and any(opcode.keeps_subnormals for opcode in opcodes):
            found.add("dslc_subnormals.h")
        return found | ({"dslc_rows.h"} if self._is_short else set())

    def body(self) -> list[cpp.Node]:
        stages = [
            [method]
            for phase in self._machine.phases
            for method in self._stages(phase).values()
        ]
        return [
            "public:",
            *cpp.spaced([[self._init()], [self._process()]]),
            "",
            "private:",
            *cpp.spaced([*stages, self._members()]),
        ]

    # Types and sizes

    def _type(self, dtype: DType) -> str:
        return "T" if dtype.cpp == self._generic else dtype.cpp

    def _bytes(self, registers: Iterable[Register], tile: str) -> str:
        """The bytes of registers that lie side by side."""
        terms = []
        for register in registers:
            form, size = register.form, size_of(register, self._machine.streams)
            if form and form.extent is not Extent.ROW:
                terms.append(
                    f"{_times(tile, form.multiple)} * sizeof({self._type(register.dtype)})"
                )
            elif size.per_index:
                terms.append(f"dslc::RoundUp({_size(size, tile)}, dslc::kBlockBytes)")
            else:
                terms.append(str(size.fixed))
        return " + ".join(terms)

    def _members(self) -> list[cpp.Node]:
        members: list[cpp.Node] = ["const TilingData* tiling_ = nullptr;"]
        members += ["GM_ADDR workspace_ = nullptr;"] * bool(self._machine.exchanges)
        for access, name in self._globals.items():
            members.append(
                f"AscendC::GlobalTensor<{self._type(access.view.dtype)}> {name};"
            )
        for helper, name in self._helpers.items():
            is_generic = self._generic and helper.element_bytes == self._generic_size()
            members.append(
                f"dslc::{helper.kind}<{'sizeof(T)' if is_generic else helper.element_bytes}> {name};"
            )
        for allocation, name in self._buffers.items():
            kind = _QUEUE_TYPES.get(
                allocation.buffer.kind, "AscendC::TBuf<AscendC::TPosition::VECCALC>"
            )
            members.append(f"{kind} {name};")
        return members

    def _generic_size(self) -> int:
        return next(dtype.size for dtype in dtypes.ALL if dtype.cpp == self._generic)

    # Init and Process

    def _init(self) -> cpp.Node:
        machine, fields = self._machine, self._fields
        body: list[cpp.Node] = ["tiling_ = &tiling;"]
        body += ["workspace_ = workspace;"] * bool(machine.exchanges)
        for access, name in self._globals.items():
            pointer = f"reinterpret_cast<__gm__ {self._type(access.view.dtype)}*>({self._address(access)})"
            body.append(f"{name}.SetGlobalBuffer({pointer});")
        for each in self._transfers:
            if each.helper and each.access in fields.strides:
                arguments = [
                    self.addresses[each.access.view.parameter],
                    f"tiling.{fields.strides[each.access]}",
                ]
                body.append(
                    cpp.call(f"{self._helpers[each.helper]}.Init", *arguments) + ";"
                )
            elif each.helper:
                arguments = [
                    self._address(each.access),
                    "tiling.boxes",
                    f"tiling.{fields.repeats[each.access]}",
                ]
                body.append(
                    cpp.call(f"{self._helpers[each.helper]}.Init", *arguments) + ";"
                )
        body += self._cache_hints()
        sizes = {each: self._allocated(each) for each in machine.allocations}
        if any("tile" in size for size in sizes.values()):
            body.append("const uint32_t tile = tiling.split.tile;")
        for each, size in sizes.items():
            copies = [str(each.buffer.copies)] * (each.buffer.kind in _QUEUE_TYPES)
            body.append(
                cpp.call("pipe.InitBuffer", self._buffers[each], *copies, size) + ";"
            )
        parameters = [f"GM_ADDR {name}" for name in self.addresses.values()]
        parameters += ["GM_ADDR workspace"] * bool(machine.exchanges)
        return cpp.function(
            f"{INLINE} Init",
            [*parameters, "const TilingData& tiling", "AscendC::TPipe& pipe"],
            body,
        )

    def _allocated(self, allocation: Allocation) -> str:
        buffer = allocation.buffer
        if buffer.kind in _QUEUE_TYPES:
            return self._bytes(allocation.registers, "tile")
        return _size(Size(buffer.per_index, buffer.fixed), "tile")

    def _address(self, access: Access) -> str:
        base, offset = self.addresses[access.view.parameter], access.view.offset
        if access in self._fields.offsets:
            return f"{base} + tiling.{self._fields.offsets[access]}"
        return f"{base} + {offset.value}" if offset.value else base

    def _cache_hints(self) -> list[cpp.Node]:
        """Inputs that are read once, and never written, need no place in L2."""
        machine = self._machine
        written = {each.access.view.parameter for each in machine.stores}
        hints = [
            f"{self._globals[each.access]}.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);"
            for each in machine.loads
            if each.access in self._globals
            and each.access.form.extent is Extent.TILE
            and each.access.view.parameter not in written
            and sum(each in phase.loads for phase in machine.phases) == 1
        ]
        return (
            [cpp.when("tiling.split.bypassL2 != 0", *hints)]
            if hints and not self._is_long
            else []
        )

    def _process(self) -> cpp.Node:
        walk = (
            "tile(tiling_->rows.columns, tiling_->split.tile)"
            if self._is_long
            else "tile(tiling_->split)"
        )
        values = {
            "row": "row.Offset()",
            "offset": "tile.Offset()",
            "count": "tile.Count()",
        }
        if self._is_short:
            values = {"row": "tile.Offset()", "rows": "tile.Count()"}
        body: list[cpp.Node] = []
        for phase in self._machine.phases:
            calls: list[cpp.Node] = [
                cpp.call(
                    name, *(values[p.split()[1]] for p in self._parameters(phase, name))
                )
                + ";"
                for name in self._stages(phase)
            ]
            head = f"for (dslc::Tiles {walk}; tile.More(); tile.Next())"
            body += [cpp.Block(head, calls)] if phase.looped else calls
        if self._is_long:
            body = [
                cpp.Block(
                    "for (dslc::Tiles row(tiling_->split); row.More(); row.Next())",
                    body,
                )
            ]
        return cpp.function(f"{INLINE} Process", [], body)

    # The stages

    def _parameters(self, phase: Phase, stage: str) -> list[str]:
        copies = not stage.startswith("Compute")
        if self._is_short:
            return ["int64_t row"] * copies + ["uint32_t rows"]
        row = ["int64_t row"] * (copies and self._is_long)
        return row + (["int64_t offset"] * copies + ["uint32_t count"]) * phase.looped

    def _stages(self, phase: Phase) -> dict[str, cpp.Node]:
        bodies = {
            f"CopyIn{phase.name}": self._copy_in(phase),
            f"Compute{phase.name}": self._compute(phase),
            f"CopyOut{phase.name}": self._copy_out(phase),
        }
        return {
            name: cpp.function(f"{INLINE} {name}", self._parameters(phase, name), body)
            for name, body in bodies.items()
            if body
        }

    def _take(
        self,
        scope: "_Scope",
        transfers: Iterable[Transfer],
        how: str,
        kinds: tuple[str, ...],
    ) -> list[Allocation]:
        """Takes the queues' buffers, by AllocTensor or DeQue, and names their registers."""
        found: dict[Allocation, dict[Register, Transfer]] = {}
        for each in transfers:
            if self._places[each.register].buffer.kind in kinds:
                found.setdefault(self._places[each.register], {}).setdefault(
                    each.register, each
                )
        for queue, members in found.items():
            shared = len(queue.registers) > 1
            dtype = dtypes.UINT8 if shared else queue.registers[0].dtype
            name = scope.declare(
                queue.buffer.name,
                self._type(dtype),
                f"{self._buffers[queue]}.{how}<{self._type(dtype)}>()",
            )
            scope.buffers[queue] = name
            for register, transfer in members.items():
                scope.tensors[register] = (name, dtype)
                if shared:
                    before = self._bytes(
                        queue.registers[: queue.registers.index(register)],
                        "tiling_->split.tile",
                    )
                    part = self._reinterpret(
                        f"{name}[{before}]" if before else name, dtype, register.dtype
                    )
                    scope.tensors[register] = (
                        scope.declare(
                            transfer.queue.name, self._type(register.dtype), part
                        ),
                        register.dtype,
                    )
        return list(found)

    def _release(self, scope: "_Scope", queues: list[Allocation], how: str) -> None:
        scope.body += [
            f"{self._buffers[queue]}.{how}({scope.buffers[queue]});" for queue in queues
        ]

    def _copy_in(self, phase: Phase) -> list[cpp.Node]:
        scope = _Scope()
        queues = self._take(scope, phase.loads, "AllocTensor", ("in", "bound"))
        for each in phase.loads:
            scope.point_to(each.span)
            scope.body.append(self._copy(scope, each, "Load"))
        self._release(scope, queues, "EnQue")
        return scope.body

    def _copy_out(self, phase: Phase) -> list[cpp.Node]:
        scope, updated = _Scope(), set()
        queues = self._take(scope, phase.stores, "DeQue", ("out", "bound"))
        for each in phase.stores:
            view = each.access.view
            scope.point_to(each.span)
            if view.readable and view.dtype.size in updated:
                scope.body.append(
                    "AscendC::PipeBarrier<PIPE_MTE3>();  // two operands that are updated may be one"
                )
            updated |= {view.dtype.size} if view.readable else set()
            store = self._copy(scope, each, "Store")
            by_one_core = self._machine.kernel.loop.kind == "whole" and not phase.looped
            scope.body.append(
                cpp.when("AscendC::GetBlockIdx() == 0", store) if by_one_core else store
            )
        self._release(scope, queues, "FreeTensor")
        return scope.body

    def _copy(self, scope: "_Scope", transfer: Transfer, verb: str) -> str:
        access = transfer.access
        view, (extent, multiple) = access
        if transfer.helper:
            spans = "<true>" if self._machine.layout.name == "gathered" else "<false>"
            method = f"template Load{spans}" if self._generic else f"Load{spans}"
            method = (
                method if verb == "Load" and access in self._fields.strides else verb
            )
            local = scope.tensors[transfer.register][0]
            return (
                cpp.call(
                    f"{self._helpers[transfer.helper]}.{method}",
                    local,
                    "offset",
                    "count",
                )
                + ";"
            )
        scale = multiple * view.dtype.lanes
        columns = "tiling_->rows.columns"
        pitch = (
            f"tiling_->{self._fields.pitches[access]}"
            if access in self._fields.pitches
            else columns
        )
        start, length, sizes = "offset", "count", []
        if extent is Extent.ROW:
            start = "row" if self._is_short or self._is_long else ""
            length = "rows" if self._is_short else "1"
        elif self._is_long and extent is Extent.TILE:
            start = f"row * {pitch} + offset"
        elif self._is_short and extent is Extent.COLUMN:
            start, length = "", columns
        elif self._is_short:
            start, verb = f"row * {pitch}", f"{verb}Rows"
            sizes = [
                "rows",
                *(
                    _times(each, scale)
                    for each in (columns, "tiling_->rows.pitch", pitch)
                ),
            ]
        tensors = [
            self._tensor(scope, Ref(transfer.register, view.dtype)),
            self._globals[access] + (f"[{_times(start, scale)}]" if start else ""),
        ]
        ordered = tensors if verb.startswith("Load") else tensors[::-1]
        return (
            cpp.call(f"dslc::{verb}", *ordered, *(sizes or [_times(length, scale)]))
            + ";"
        )

    # Compute

    def _compute(self, phase: Phase) -> list[cpp.Node]:
        if not phase.instructions:
            return []
        scope = _Scope()
        if self._is_short and any(
            each.form.extent is Extent.TILE
            and "{count}" in "".join(OPCODES[each.opcode].tail)
            for each in phase.instructions
        ):
            scope.body.append("const uint32_t count = rows * tiling_->rows.pitch;")
        inputs = self._take(scope, phase.loads, "DeQue", ("in",))
        outputs = self._take(scope, phase.stores, "AllocTensor", ("out",))
        for each in phase.instructions:
            for ref in (each.result, *each.operands, *each.scratch):
                if isinstance(ref, Ref):
                    self._declare_temporary(scope, ref.register)
        for each in phase.instructions:
            scope.point_to(each.span)
            register = each.result.register
            if (
                register in self._machine.names
                and register not in scope.named
                and self._places[register].buffer.kind == "temporary"
            ):
                scope.named.add(register)
                name, dtype = scope.tensors[register]
                if plain(self._machine.names[register]) != plain(
                    self._places[register].buffer.name
                ):
                    scope.tensors[register] = (
                        scope.declare(
                            self._machine.names[register], self._type(dtype), name
                        ),
                        dtype,
                    )
            scope.body += ["AscendC::PipeBarrier<PIPE_V>();"] * each.barrier
            scope.body.append(self._instruction(scope, each))
        self._release(scope, outputs, "EnQue")
        self._release(scope, inputs, "FreeTensor")
        return scope.body

    def _declare_temporary(self, scope: "_Scope", register: Register) -> None:
        if register in scope.tensors:
            return
        place, dtype = self._places[register], register.dtype
        if (place, dtype) not in scope.views:
            first = not any(other is place for other, _ in scope.views)
            name = place.buffer.name + ("" if first else camel(dtype.name))
            source = f"{self._buffers[place]}.Get<{self._type(dtype)}>()"
            scope.views[place, dtype] = scope.declare(name, self._type(dtype), source)
        scope.tensors[register] = (scope.views[place, dtype], dtype)

    def _reinterpret(self, tensor: str, dtype: DType, wanted: DType) -> str:
        if dtype.cpp == wanted.cpp:
            return tensor
        keyword = "template " * (self._type(dtype) == "T")
        return f"{tensor}.{keyword}ReinterpretCast<{self._type(wanted)}>()"

    def _tensor(self, scope: "_Scope", ref: Ref) -> str:
        return self._reinterpret(*scope.tensors[ref.register], ref.dtype)

    def _immediate(self, operand: Immediate) -> str:
        value, dtype = operand
        if not value.is_constant:
            return f"tiling_->{self._fields.immediates[operand]}"
        text = (
            cpp.floating(value.value, "f")
            if dtype.category == "float"
            else cpp.integer(value.value)
        )
        is_literal = dtype == dtypes.FLOAT32 or (
            dtype == dtypes.INT32 and value.value > -(2**31)
        )
        is_literal = is_literal and self._type(dtype) != "T"
        return text if is_literal else f"static_cast<{self._type(dtype)}>({text})"

    def _count(self, form: Form) -> str:
        once = "1" if self._machine.streams else "rows"
        count = {
            Extent.TILE: "count",
            Extent.ROW: once,
            Extent.COLUMN: "tiling_->rows.columns",
        }[form.extent]
        return _times(count, form.multiple)

    def _instruction(self, scope: "_Scope", instruction: Instruction) -> str:
        opcode, machine = OPCODES[instruction.opcode], self._machine
        tensors = [
            each
            for each in instruction.operands
            if isinstance(each, Ref) and not each.register.is_mask
        ]
        blanks = {
            "count": self._count(instruction.form),
            "detail": instruction.detail,
            "type": self._type(tensors[0].dtype) if tensors else "",
            "rows": "rows",
            "columns": "tiling_->rows.columns",
            "pitch": "tiling_->rows.pitch",
            "cores": "tiling_->split.cores",
        }
        if machine.streams:
            # The totals of a reduction fill a whole tile; a piece of a row may be shorter.
            length = (
                "count"
                if any(
                    phase.looped and instruction in phase.instructions
                    for phase in machine.phases
                )
                else "tiling_->split.tile"
            )
            blanks |= {"rows": "1", "columns": length, "pitch": "tiling_->split.tile"}
            if instruction.form.extent is Extent.TILE:
                blanks["count"] = _times(length, instruction.form.multiple)
        if instruction in machine.exchanges:
            offset = machine.exchanges.index(instruction) * EXCHANGE_BYTES
            blanks["exchange"] = f"workspace_ + {offset}" if offset else "workspace_"
        name = opcode.call.format(**blanks)
        if instruction.helper:
            name = self._helpers[instruction.helper] + name
        if opcode.keeps_subnormals and self._is_950:
            name += f"<{blanks['type']}, {opcode.keeps_subnormals}>"
        arguments = [
            (
                self._tensor(scope, each)
                if isinstance(each, Ref)
                else self._immediate(each)
            )
            for each in (
                instruction.result,
                *instruction.operands,
                *instruction.scratch,
            )
        ]
        return (
            cpp.call(name, *arguments, *(part.format(**blanks) for part in opcode.tail))
            + ";"
        )


class _Scope:
    """The body of one method, and its local tensors."""

    def __init__(self) -> None:
        self.body: list[cpp.Node] = []
        self.buffers: dict[Allocation, str] = {}
        self.tensors: dict[Register, tuple[str, DType]] = {}
        self.views: dict[tuple[Allocation, DType], str] = {}
        self.named: set[Register] = set()
        self._names = Names()
        self._line: tuple[str, int] | None = None

    def declare(self, name: str, element: str, source: str) -> str:
        local = self._names.fresh(name, "Local")
        self.body.append(f"AscendC::LocalTensor<{element}> {local} = {source};")
        return local

    def point_to(self, span: Span) -> None:
        if self._line != (span.file, span.line):
            self._line = (span.file, span.line)
            self.body.append(cpp.origin(span))


def _times(text: str, factor: int) -> str:
    if factor == 1 or text == "1":
        return text if factor == 1 else str(factor)
    return f"({text}) * {factor}" if "+" in text else f"{text} * {factor}"


def _size(size: Size, tile: str) -> str:
    per_index: Fraction = size.per_index
    scaled = _times(tile, per_index.numerator)
    if per_index.denominator > 1:
        scaled = f"({scaled} + {per_index.denominator - 1}) / {per_index.denominator}"
    return " + ".join([scaled] * bool(per_index) + [str(size.fixed)] * bool(size.fixed))
