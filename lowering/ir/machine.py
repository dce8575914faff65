"""A kernel as the chip runs it: copies and instructions on buffers in UB."""

from fractions import Fraction
from typing import Literal, NamedTuple

import attrs

from ..diagnostics import Span
from ..dtypes import DType
from ..interface import Buffer
from .kernel import Access, Form, Kernel, Queue
from .scalars import Scalar

LayoutName = Literal[
    "dense", "broadcast", "compact", "gathered", "short rows", "long rows"
]


class Layout(NamedTuple):
    """One way to run a kernel. The host takes the first whose `condition` holds."""

    name: LayoutName
    condition: Scalar
    # Operands that do not lie as the loop does: their increments, or their shapes.
    increments: dict[Access, Scalar]
    broadcasts: dict[Access, Scalar]


@attrs.frozen(eq=False)
class Register:
    """One intermediate result: `form.multiple` elements of `dtype` an index."""

    dtype: DType
    form: Form | None  # None if its size does not depend on the tile
    is_mask: bool = False  # one bit an element
    is_table: bool = False  # keeps its contents from tile to tile
    extra_bytes: int = 0


class Ref(NamedTuple):
    """A register, read or written as `dtype`."""

    register: Register
    dtype: DType

    def viewed(self, dtype: DType) -> "Ref":
        return Ref(self.register, dtype)


class Immediate(NamedTuple):
    """A scalar operand: a literal, or a field of the tiling data."""

    value: Scalar
    dtype: DType


@attrs.frozen(eq=False)
class Helper:
    """An object of the support headers that keeps state from tile to tile."""

    kind: Literal["StridedVector", "BroadcastInput", "BroadcastRows", "Interleaver"]
    element_bytes: int


@attrs.frozen(eq=False)
class Instruction:
    """A vector instruction. instructions.py says what each opcode takes."""

    opcode: str
    result: Ref
    operands: tuple[Ref | Immediate, ...]
    form: Form  # how many elements it works on
    span: Span
    detail: object = None
    scratch: tuple[Ref, ...] = ()
    helper: Helper | None = None
    barrier: bool = False  # earlier vector instructions must end before it starts

    @property
    def reads(self) -> list[Register]:
        return [each.register for each in self.operands if isinstance(each, Ref)]

    @property
    def writes(self) -> list[Register]:
        return [each.register for each in (self.result, *self.scratch)]


@attrs.frozen(eq=False)
class Transfer:
    """A copy between GM and a register that lives in a queue."""

    access: Access
    register: Register
    queue: Queue
    span: Span
    helper: Helper | None = None


@attrs.frozen(eq=False)
class Phase:
    """Copy in, compute, copy out: for each tile if `looped`, else once."""

    name: str
    looped: bool
    loads: tuple[Transfer, ...]
    instructions: tuple[Instruction, ...]
    stores: tuple[Transfer, ...]


class Size(NamedTuple):
    """Bytes, as a function of the tile."""

    per_index: Fraction
    fixed: int


class Costs(NamedTuple):
    """The fields of dslc::Costs, in nanoseconds."""

    pace: float
    others: float
    burst: float
    tile: float
    core: float
    crowding: float


class Budget(NamedTuple):
    """The fields of dslc::Budget, and the alignment of a row."""

    bytes_per_index: Fraction
    fixed_bytes: int
    ub_end: int
    align: int
    advised_align: int
    tile_limit: int
    traffic: int
    may_double: int  # 0 or 1
    costs: Costs
    row_align: int


@attrs.frozen(eq=False)
class Allocation:
    """A queue or a TBuf. A queue's registers lie side by side; a TBuf's take turns."""

    buffer: Buffer
    registers: tuple[Register, ...]

    @property
    def is_queue(self) -> bool:
        return self.buffer.kind in ("in", "out", "bound")


@attrs.frozen(eq=False)
class Machine:
    """One kernel, in one layout, for one architecture."""

    kernel: Kernel
    layout: Layout
    phases: tuple[Phase, ...]
    names: dict[Register, str]  # the author's
    allocations: tuple[Allocation, ...] = ()

    @property
    def streams(self) -> bool:
        """Whether a reduction's data passes through UB in pieces."""
        return self.layout.name == "long rows" or self.kernel.loop.kind == "whole"

    @property
    def instructions(self) -> list[Instruction]:
        return [each for phase in self.phases for each in phase.instructions]

    @property
    def loads(self) -> list[Transfer]:
        return list(dict.fromkeys(t for phase in self.phases for t in phase.loads))

    @property
    def stores(self) -> list[Transfer]:
        return [each for phase in self.phases for each in phase.stores]

    @property
    def exchanges(self) -> list[Instruction]:
        """The reductions across cores; each has a stretch of the workspace."""
        return [each for each in self.instructions if each.opcode == "ReduceCores"]
