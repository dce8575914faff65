"""One variant as a class: Init, Process, its stages and its members."""

from ..chips import Arch
from ..ir.instructions import OPCODES
from ..ir.kernel import Access, Extent
from ..ir.machine import Allocation, Phase, Size
from ..passes.allocate import may_double
from . import cpp, stages
from .symbols import INLINE, Symbols, in_bytes

_POSITION = "AscendC::TPosition::"
_QUEUE_TYPES = {
    "in": f"AscendC::TQue<{_POSITION}VECIN, 1>",
    "out": f"AscendC::TQue<{_POSITION}VECOUT, 1>",
    "bound": f"AscendC::TQueBind<{_POSITION}VECIN, {_POSITION}VECOUT, 1>",
}
_HELPER_HEADERS = {
    "StridedVector": "dslc_strided.h",
    "BroadcastInput": "dslc_broadcast.h",
    "BroadcastRows": "dslc_broadcast_rows.h",
    "Interleaver": "dslc_gather.h",
}


def class_body(symbols: Symbols, arch: Arch) -> list[cpp.Node]:
    methods = {phase: _stages(symbols, phase, arch) for phase in symbols.machine.phases}
    private = [[method] for each in methods.values() for method in each.values()]
    return [
        "public:",
        *cpp.spaced([[_init(symbols)], [_process(symbols, methods)]]),
        "",
        "private:",
        *cpp.spaced([*private, _members(symbols)]),
    ]


def headers(symbols: Symbols, arch: Arch) -> set[str]:
    opcodes = [OPCODES[each.opcode] for each in symbols.machine.instructions]
    found = {"dslc_kernel.h", *(opcode.header for opcode in opcodes)}
    found |= {_HELPER_HEADERS[helper.kind] for helper in symbols.helpers}
    if arch.flushes_subnormals and any(opcode.keeps_subnormals for opcode in opcodes):
        found.add("dslc_subnormals.h")
    return found | ({"dslc_rows.h"} if symbols.is_short else set())


def _members(symbols: Symbols) -> list[cpp.Node]:
    members: list[cpp.Node] = ["const TilingData* tiling_ = nullptr;"]
    members += ["GM_ADDR workspace_ = nullptr;"] * bool(symbols.machine.exchanges)
    for access, name in symbols.globals.items():
        members.append(
            f"AscendC::GlobalTensor<{symbols.type(access.view.dtype)}> {name};"
        )
    for helper, name in symbols.helpers.items():
        members.append(f"{symbols.helper_type(helper)} {name};")
    for allocation, name in symbols.buffers.items():
        temporary = f"AscendC::TBuf<{_POSITION}VECCALC>"
        members.append(f"{_QUEUE_TYPES.get(allocation.buffer.kind, temporary)} {name};")
    return members


def _init(symbols: Symbols) -> cpp.Node:
    machine = symbols.machine
    parameters = [f"GM_ADDR {name}" for name in symbols.addresses.values()]
    body: list[cpp.Node] = ["tiling_ = &tiling;"]
    if machine.exchanges:
        parameters.append("GM_ADDR workspace")
        body.append("workspace_ = workspace;")
    body += [*_bind_operands(symbols), *_cache_hints(symbols)]
    if any(each.buffer.per_index for each in machine.allocations):
        body.append("const uint32_t tile = tiling.split.tile;")
    body += [_init_buffer(symbols, each) for each in machine.allocations]
    parameters += ["const TilingData& tiling", "AscendC::TPipe& pipe"]
    return cpp.function(f"{INLINE} Init", parameters, body)


def _bind_operands(symbols: Symbols) -> list[cpp.Node]:
    body: list[cpp.Node] = []
    fields = symbols.fields
    for access, name in symbols.globals.items():
        pointer = f"reinterpret_cast<__gm__ {symbols.type(access.view.dtype)}*>"
        body.append(f"{name}.SetGlobalBuffer({pointer}({_address(symbols, access)}));")
    for each in (*symbols.machine.loads, *symbols.machine.stores):
        access = each.access
        if each.helper is None:
            continue
        if access in fields.strides:
            base = symbols.addresses[access.view.parameter]
            arguments = [base, f"tiling.{fields.strides[access]}"]
        else:
            repeats = f"tiling.{fields.repeats[access]}"
            arguments = [_address(symbols, access), "tiling.boxes", repeats]
            arguments += ["tiling.rows.pitch"] * symbols.is_short
            arguments += ["tiling.split.tile"] * symbols.is_long
        body.append(cpp.call(f"{symbols.helpers[each.helper]}.Init", *arguments) + ";")
    return body


def _address(symbols: Symbols, access: Access) -> str:
    base, offset = symbols.addresses[access.view.parameter], access.view.offset
    if access in symbols.fields.offsets:
        return f"{base} + tiling.{symbols.fields.offsets[access]}"
    return f"{base} + {offset.value}" if offset.value else base


def _cache_hints(symbols: Symbols) -> list[cpp.Node]:
    """Inputs that are read once, and never written, need no place in L2."""
    machine = symbols.machine
    written = {each.access.view.parameter for each in machine.stores}
    bypass = "SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE)"
    hints = [
        (
            f"{symbols.helpers[each.helper]}.BypassL2();"
            if each.helper
            else f"{symbols.globals[each.access]}.{bypass};"
        )
        for each in machine.loads
        if each.access.form.extent is Extent.TILE
        and each.access.view.parameter not in written
        and sum(each in phase.loads for phase in machine.phases) == 1
    ]
    if symbols.is_long or not hints:
        return []
    return [cpp.when("tiling.split.bypassL2 != 0", *hints)]


def _init_buffer(symbols: Symbols, allocation: Allocation) -> str:
    buffer = allocation.buffer
    sizes = [in_bytes(Size(buffer.per_index, buffer.fixed), "tile")]
    if allocation.is_queue:
        doubles = may_double(symbols.machine)
        copies = "tiling.split.doubled != 0 ? 4 : 2" if doubles else str(buffer.copies)
        sizes = [copies, symbols.side_by_side(allocation.registers, "tile")]
    return cpp.call("pipe.InitBuffer", symbols.buffers[allocation], *sizes) + ";"


def _process(symbols: Symbols, methods: dict[Phase, dict[str, cpp.Node]]) -> cpp.Node:
    walk = "tiling_->split"
    values = {"row": "row.Offset()", "offset": "tile.Offset()", "count": "tile.Count()"}
    if symbols.is_long:
        walk = "tiling_->rows.columns, tiling_->split.tile"
    elif symbols.is_short:
        values = {"row": "tile.Offset()", "rows": "tile.Count()"}
    body: list[cpp.Node] = []
    for phase, names in methods.items():
        calls: list[cpp.Node] = [
            cpp.call(name, *map(values.__getitem__, _parameters(symbols, phase, name)))
            + ";"
            for name in names
        ]
        body += [_walk("tile", walk, calls)] if phase.looped else calls
    if symbols.is_long:
        body = [_walk("row", "tiling_->split", body)]
    return cpp.function(f"{INLINE} Process", [], body)


def _walk(name: str, over: str, body: list[cpp.Node]) -> cpp.Node:
    head = f"for (dslc::Tiles {name}({over}); {name}.More(); {name}.Next())"
    return cpp.Block(head, body)


def _parameters(symbols: Symbols, phase: Phase, stage: str) -> list[str]:
    copies = not stage.startswith("Compute")
    if symbols.is_short:
        return ["row"] * copies + ["rows"]
    row = ["row"] * (copies and symbols.is_long)
    return row + (["offset"] * copies + ["count"]) * phase.looped


def _stages(symbols: Symbols, phase: Phase, arch: Arch) -> dict[str, cpp.Node]:
    bodies = {
        f"CopyIn{phase.name}": stages.copy_in(symbols, phase),
        f"Compute{phase.name}": stages.compute(symbols, phase, arch),
        f"CopyOut{phase.name}": stages.copy_out(symbols, phase),
    }
    methods: dict[str, cpp.Node] = {}
    for name, body in bodies.items():
        parameters = [
            f"{'int64_t' if each in ('row', 'offset') else 'uint32_t'} {each}"
            for each in _parameters(symbols, phase, name)
        ]
        if body:
            methods[name] = cpp.function(f"{INLINE} {name}", parameters, body)
    return methods
