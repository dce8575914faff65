"""The C++ names, types and sizes of one kernel class."""

from collections.abc import Iterable

from .. import dtypes
from ..dtypes import DType
from ..ir.kernel import Access, Extent
from ..ir.machine import Allocation, Helper, Immediate, Machine, Register, Size
from ..passes.allocate import size_of
from . import cpp
from .names import Names
from .tiling_data import Fields

INLINE = "__aicore__ inline void"


class Symbols:
    """The type `generic` is written as T, so that variants can share a template."""

    def __init__(self, machine: Machine, fields: Fields, generic: str | None) -> None:
        self.machine = machine
        self.fields = fields
        self.generic = generic
        self.is_short = machine.layout.name == "short rows"
        self.is_long = machine.layout.name == "long rows"
        self.places = {r: each for each in machine.allocations for r in each.registers}
        self.buffers: dict[Allocation, str] = {}
        self.globals: dict[Access, str] = {}
        self.helpers: dict[Helper, str] = {}
        self.addresses: dict[str, str] = {}  # Init's, by the entry's parameter
        names = Names()
        for allocation in machine.allocations:
            kind = "Queue" if allocation.is_queue else "Buffer"
            self.buffers[allocation] = names.fresh(allocation.buffer.name, kind) + "_"
        for role, transfers in (("Reader", machine.loads), ("Writer", machine.stores)):
            for each in transfers:
                view = each.access.view
                if view.parameter not in self.addresses:
                    self.addresses[view.parameter] = names.fresh(view.name)
                if each.helper:
                    self.helpers[each.helper] = names.fresh(view.name, role) + "_"
                elif each.access not in self.globals:
                    self.globals[each.access] = names.fresh(view.name, "Gm") + "_"
        for instruction in machine.instructions:
            if instruction.helper and instruction.helper not in self.helpers:
                self.helpers[instruction.helper] = names.fresh("interleaver") + "_"

    def type(self, dtype: DType) -> str:
        return "T" if dtype.cpp == self.generic else dtype.cpp

    def helper_type(self, helper: Helper) -> str:
        sizes = [dtype.size for dtype in dtypes.ALL if dtype.cpp == self.generic]
        size = helper.element_bytes
        return f"dslc::{helper.kind}<{'sizeof(T)' if [size] == sizes[:1] else size}>"

    def reinterpret(self, tensor: str, dtype: DType, wanted: DType) -> str:
        if dtype.cpp == wanted.cpp:
            return tensor
        keyword = "template " * (self.type(dtype) == "T")
        return f"{tensor}.{keyword}ReinterpretCast<{self.type(wanted)}>()"

    def immediate(self, operand: Immediate) -> str:
        value, dtype = operand
        if not value.is_constant:
            return f"tiling_->{self.fields.immediates[operand]}"
        is_float = dtype.category == "float"
        text = cpp.floating(value.value, "f") if is_float else cpp.integer(value.value)
        has_literals = self.type(dtype) in ("float", "int32_t")
        if has_literals and (is_float or value.value > -(2**31)):
            return text
        return f"static_cast<{self.type(dtype)}>({text})"

    def side_by_side(self, registers: Iterable[Register], tile: str) -> str:
        """The bytes of a queue's registers; each starts on a block boundary."""
        terms = []
        for register in registers:
            form, size = register.form, size_of(register, self.machine.streams)
            if form and form.extent is not Extent.ROW:
                element = f"sizeof({self.type(register.dtype)})"
                terms.append(f"{times(tile, form.multiple)} * {element}")
            elif size.per_index:
                terms.append(
                    f"dslc::RoundUp({in_bytes(size, tile)}, dslc::kBlockBytes)"
                )
            else:
                terms.append(str(size.fixed))
        return " + ".join(terms)


def times(text: str, factor: int) -> str:
    if factor == 1 or text == "1":
        return text if factor == 1 else str(factor)
    return f"({text}) * {factor}" if "+" in text else f"{text} * {factor}"


def in_bytes(size: Size, tile: str) -> str:
    per_index, fixed = size
    scaled, over = times(tile, per_index.numerator), per_index.denominator
    if over > 1:
        scaled = f"({scaled} + {over - 1}) / {over}"
    return " + ".join([scaled] * bool(per_index) + [str(fixed)] * bool(fixed))
