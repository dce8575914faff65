"""The kernel file: a class for each variant, and Run, which picks one by tiling key."""

from typing import NamedTuple

from ..ir.unit import Unit, Variant
from . import cpp
from .kernel_class import INLINE, KernelClass
from .names import Names, camel
from .tiling_data import TilingData

_LAYOUT_NOTES = {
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
    classes = [KernelClass(unit, v, data.fields[v.number], None) for v in unit.variants]
    groups = _alike(unit, data)
    names, class_names, definitions = Names(), [""] * len(classes), []
    for group in groups:
        first = group[0]
        machine, element = first.machine, _element(first)
        is_template = len({_element(variant) for variant in group}) > 1
        rivals = [g for g in groups if _title(g[0]) == _title(first)]
        name = names.fresh(
            _title(first) + _dtype_names(first) * (len(rivals) > 1 and not is_template),
            "Kernel",
        )
        for variant in group:
            class_names[variant.number] = (
                f"{name}<{_element(variant)}>" if is_template else name
            )
        writer = (
            KernelClass(unit, first, data.fields[first.number], element)
            if is_template
            else classes[first.number]
        )
        kernel = machine.kernel
        heading = [
            f"{kernel.name}, from {cpp.place(kernel.span)}.",
            _LAYOUT_NOTES.get(machine.layout.name, ""),
        ]
        definitions.append(
            [
                *cpp.prose(f"{' '.join(heading)}\n{kernel.doc}"),
                *["template <typename T>"] * is_template,
                cpp.Block(f"class {name}", writer.body(), ";"),
            ]
        )
    run = _run(unit, classes, class_names)
    headers = {header for each in classes for header in each.headers}
    return KernelFile(cpp.spaced([*definitions, run]), headers, class_names)


def entry_parameters(unit: Unit) -> list[str]:
    """What Run takes before the tiling data, as an operator's kernel entry does."""
    return [*(parameter.cpp_name for parameter in unit.tensors), "workspace"]


def _title(variant: Variant) -> str:
    layout = variant.machine.layout.name
    return camel(variant.machine.kernel.name) + (
        "" if layout == "dense" else camel(layout.replace(" ", "_"))
    )


def _dtype_names(variant: Variant) -> str:
    accesses = variant.machine.kernel.accesses
    return "".join(dict.fromkeys(camel(access.view.dtype.name) for access in accesses))


def _element(variant: Variant) -> str:
    """The type that a template would abstract from."""
    types = [access.view.dtype for access in variant.machine.kernel.accesses]
    return next((dtype for dtype in types if dtype.category != "bool"), types[0]).cpp


def _alike(unit: Unit, data: TilingData) -> list[list[Variant]]:
    """Groups the variants whose text is the same, once their element type is T."""
    titles = [_title(variant) for variant in unit.variants]
    groups: dict[object, list[Variant]] = {}
    for variant, title in zip(unit.variants, titles, strict=True):
        text = ""
        if titles.count(title) > 1:
            generic = KernelClass(
                unit, variant, data.fields[variant.number], _element(variant)
            )
            text = cpp.render(generic.body())
        groups.setdefault((title, text), []).append(variant)
    return list(groups.values())


def _run(
    unit: Unit, classes: list[KernelClass], class_names: list[str]
) -> list[cpp.Node]:
    cpp_names = {parameter.name: parameter.cpp_name for parameter in unit.tensors}
    local = Names(*cpp_names.values()).fresh("kernel")

    def run(variant: Variant) -> list[cpp.Node]:
        addresses = [cpp_names[name] for name in classes[variant.number].addresses]
        addresses += ["workspace"] * bool(variant.machine.exchanges)
        return [
            f"{class_names[variant.number]} {local};",
            cpp.call(f"{local}.Init", *addresses, "tiling", "pipe") + ";",
            f"{local}.Process();",
        ]

    cases: list[tuple[str, list[cpp.Node]]] = []
    for key, variants in unit.by_key().items():
        choices = [
            (f"tiling.variant == {v.number}" * (v is not variants[-1]), run(v))
            for v in variants
        ]
        cases.append(
            (
                f"KEY == {key}",
                [cpp.Branches(choices)] if len(choices) > 1 else choices[0][1],
            )
        )
    parameters = [f"GM_ADDR {name}" for name in entry_parameters(unit)]
    body: list[cpp.Node] = ["AscendC::TPipe pipe;", cpp.Branches(cases, "if constexpr")]
    return [
        "template <uint64_t KEY>",
        cpp.function(f"{INLINE} Run", [*parameters, "const TilingData& tiling"], body),
    ]
