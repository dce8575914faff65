"""The kernel file: a class for each variant, and Run, which picks one by tiling key."""

from collections import Counter
from typing import NamedTuple

from ..ir.unit import Unit, Variant
from . import cpp
from .kernel_class import class_body, headers
from .names import Names, camel
from .symbols import INLINE, Symbols
from .tiling_data import TilingData

_LAYOUT_NOTES = {
    "dense": "",
    "broadcast": "For operands that are broadcast.",
    "compact": "For increments that ascend together: Compact copies pack the elements.",
    "gathered": "For any increments: Gather puts the elements in order in UB.",
    "short rows": "For rows that fit in UB, many to a tile.",
    "long rows": "For rows longer than a tile, which pass through UB in pieces.",
}


class KernelFile(NamedTuple):
    nodes: list[cpp.Node]
    headers: set[str]
    class_names: list[str]  # of each variant, with its template arguments


def kernel_file(unit: Unit, data: TilingData) -> KernelFile:
    arch = unit.chip.arch
    symbols = [Symbols(v.machine, data.fields[v.number], None) for v in unit.variants]
    groups = _alike(unit, data)
    titles = Counter(_title(group[0]) for group in groups)
    names, class_names, definitions = Names(), [""] * len(symbols), []
    for group in groups:
        first, title = group[0], _title(group[0])
        is_template = len({_element(variant) for variant in group}) > 1
        if titles[title] > 1 and not is_template:
            title += _dtype_names(first)
        name = names.fresh(title, "Kernel")
        for variant in group:
            class_names[variant.number] = name + f"<{_element(variant)}>" * is_template
        written = _generic(first, data) if is_template else symbols[first.number]
        kernel, note = first.machine.kernel, _LAYOUT_NOTES[first.machine.layout.name]
        heading = f"{kernel.name}, from {cpp.place(kernel.span)}. {note}\n{kernel.doc}"
        definition = cpp.Block(f"class {name}", class_body(written, arch), ";")
        definitions.append(
            [*cpp.prose(heading), *["template <typename T>"] * is_template, definition]
        )
    return KernelFile(
        cpp.spaced([*definitions, _run(unit, symbols, class_names)]),
        {header for each in symbols for header in headers(each, arch)},
        class_names,
    )


def entry_parameters(unit: Unit) -> list[str]:
    """What Run takes before the tiling data, as an operator's kernel entry does."""
    return [*(parameter.cpp_name for parameter in unit.tensors), "workspace"]


def _title(variant: Variant) -> str:
    machine = variant.machine
    layout = machine.layout.name.replace(" ", "_")
    if machine.layout.broadcasts and layout != "broadcast":
        layout += "_broadcast"
    tuned = f"Buffers{variant.buffers}" * bool(variant.buffers)
    return camel(machine.kernel.name) + camel(layout) * (layout != "dense") + tuned


def _dtype_names(variant: Variant) -> str:
    accesses = variant.machine.kernel.accesses
    return "".join(dict.fromkeys(camel(access.view.dtype.name) for access in accesses))


def _element(variant: Variant) -> str:
    return variant.machine.kernel.element.cpp


def _generic(variant: Variant, data: TilingData) -> Symbols:
    return Symbols(variant.machine, data.fields[variant.number], _element(variant))


def _alike(unit: Unit, data: TilingData) -> list[list[Variant]]:
    """Groups the variants whose text is the same, once their element type is T."""

    def outline(variant: Variant) -> object:
        opcodes = tuple(each.opcode for each in variant.machine.instructions)
        return _title(variant), opcodes

    outlines = Counter(map(outline, unit.variants))
    groups: dict[object, list[Variant]] = {}
    for variant in unit.variants:
        text = ""
        if outlines[outline(variant)] > 1:
            text = cpp.render(class_body(_generic(variant, data), unit.chip.arch))
        groups.setdefault((outline(variant), text), []).append(variant)
    return list(groups.values())


def _run(unit: Unit, symbols: list[Symbols], class_names: list[str]) -> list[cpp.Node]:
    cpp_names = {parameter.name: parameter.cpp_name for parameter in unit.tensors}
    local = Names(*cpp_names.values()).fresh("kernel")

    def run(variant: Variant) -> list[cpp.Node]:
        addresses = [cpp_names[name] for name in symbols[variant.number].addresses]
        addresses += ["workspace"] * bool(variant.machine.exchanges)
        return [
            f"{class_names[variant.number]} {local};",
            cpp.call(f"{local}.Init", *addresses, "tiling", "pipe") + ";",
            f"{local}.Process();",
        ]

    cases: list[tuple[str, list[cpp.Node]]] = []
    for key, (*others, last) in unit.by_key().items():
        choices = [(f"tiling.variant == {each.number}", run(each)) for each in others]
        chosen = [cpp.Branches([*choices, ("", run(last))])] if others else run(last)
        cases.append((f"KEY == {key}", list(chosen)))
    parameters = [f"GM_ADDR {name}" for name in entry_parameters(unit)]
    parameters.append("const TilingData& tiling")
    body: list[cpp.Node] = ["AscendC::TPipe pipe;", cpp.Branches(cases, "if constexpr")]
    return ["template <uint64_t KEY>", cpp.function(f"{INLINE} Run", parameters, body)]
