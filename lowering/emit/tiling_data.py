"""The struct that carries a launch's numbers from the tiling code to the kernel."""

from typing import NamedTuple

from ..ir.kernel import Access, Extent
from ..ir.machine import Immediate, Machine, Ref
from ..ir.unit import Unit
from . import cpp
from .names import Names


class Fields(NamedTuple):
    """The fields that one variant uses, besides `split`, `boxes`, `rows`, `variant`."""

    offsets: dict[Access, str]  # bytes from the parameter's address
    strides: dict[Access, str]
    repeats: dict[Access, str]
    pitches: dict[Access, str]
    immediates: dict[Immediate, str]


class TilingData:
    """One struct serves every variant, as one entry point serves every key."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._names = Names()
        self._members: dict[tuple[str, str, str, int], str] = {}
        self.fields = [self._fields(variant.machine) for variant in unit.variants]
        self.has_variant = any(len(variants) > 1 for variants in unit.by_key().values())

    def _fields(self, machine: Machine) -> Fields:
        taken: set[str] = set()

        def member(kind: str, name: str, suffix: str = "") -> str:
            """Variants share a member of the same name and type."""
            for number in range(len(taken) + 1):
                key = (kind, name, suffix, number)
                if key not in self._members:
                    self._members[key] = self._names.fresh(name, suffix)
                if self._members[key] not in taken:
                    break
            taken.add(self._members[key])
            return self._members[key]

        fields, layout = Fields({}, {}, {}, {}, {}), machine.layout
        for access in dict.fromkeys(machine.kernel.accesses):
            view = access.view
            if access in layout.increments:
                fields.strides[access] = member("dslc::Stride", view.name, "Stride")
            elif not view.offset.is_constant:
                fields.offsets[access] = member("int64_t", view.name, "Offset")
            if access in layout.broadcasts:
                fields.repeats[access] = member("uint32_t", view.name, "Repeats")
            if view.pitch is not None and access.form.extent is Extent.TILE:
                fields.pitches[access] = member("int64_t", view.name, "Pitch")
        for each in machine.instructions:
            for operand in each.operands:
                if isinstance(operand, Ref) or operand.value.is_constant:
                    continue
                if operand not in fields.immediates:
                    name = member(operand.dtype.cpp, operand.value.name)
                    fields.immediates[operand] = name
        return fields

    def header(self) -> list[cpp.Node]:
        layouts = [variant.machine.layout for variant in self._unit.variants]
        members = [
            "dslc::Split split;",
            *["dslc::Boxes boxes;"] * any(each.broadcasts for each in layouts),
            *["dslc::Rows rows;"] * any(each.name == "long rows" for each in layouts),
            *(f"{key[0]} {name};" for key, name in self._members.items()),
            *["uint32_t variant;  // which of a key's kernels runs"] * self.has_variant,
        ]
        return [cpp.Block("struct TilingData", members, ";")]
