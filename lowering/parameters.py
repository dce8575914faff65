"""What an operator or a routine takes, and how each route spells its type."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

import attrs

from .diagnostics import Span
from .dtypes import DType

Role = Literal["in", "out", "inout", "scalar"]
NumberKind = Literal["bool", "int", "float", "complex"]
Number: TypeAlias = bool | int | float | complex
AttributeValue: TypeAlias = Number | str | tuple[Number, ...] | None


class AttributeType(NamedTuple):
    """One row of the table. An empty spelling is one that the route lacks."""

    name: str  # as it is annotated, and on the command line
    kind: NumberKind | Literal["str"]  # of the value, or of each item
    is_list: bool
    in_words: str
    member: str  # of the tiling's Arguments
    aclnn: str  # the C parameter
    graph: str  # the method of OpAttrDef
    torch: str  # in a schema


_ROWS = (
    ("bool", "bool", False, "a bool", "bool", "bool", "Bool", "bool"),
    ("int", "int", False, "an int", "int64_t", "int64_t", "Int", "SymInt"),
    ("float", "float", False, "a float", "double", "double", "Float", "float"),
    ("complex", "complex", False, "a complex", "dslc::Complex", "", "", "Scalar"),
    ("str", "str", False, "a string", "dslc::Text", "char*", "String", "str"),
    *(
        (
            f"list[{kind}]",
            kind,
            True,
            f"a list of {kind}s",
            f"dslc::List<{item}>",
            f"const acl{kind.title()}Array*",
            f"List{kind.title()}",
            f"{'SymInt' if kind == 'int' else kind}[]",
        )
        for kind, item in (("bool", "bool"), ("int", "int64_t"), ("float", "double"))
    ),
)
TYPES = {row[0]: AttributeType._make(row) for row in _ROWS}


@attrs.frozen
class _Named:
    name: str
    cpp_name: str  # `name`, made safe for C++
    span: Span
    optional: bool = attrs.field(default=False, kw_only=True)  # it may be None


@attrs.frozen
class Tensor(_Named):
    """An input or an output of the prototype. A routine's is a bare pointer."""

    role: Literal["in", "out", "inout"]
    is_list: bool = False
    is_scalar: bool = False  # dl.Scalar: callers pass a number, the cores load it
    on_host: AttributeType | None = None  # dl.HostIn: the list that host code reads
    c_type: str | None = None  # of a routine's array, if its `c_types` give one
    is_counted: bool = False  # an output whose length may depend on the data

    is_tensor = True

    @property
    def is_array(self) -> bool:
        """Whether callers pass one array in device memory for it."""
        return not (self.is_list or self.is_scalar or self.on_host)


@attrs.frozen
class Attribute(_Named):
    """An operator's attribute, or a routine's scalar."""

    type: AttributeType
    dtype: DType | None = None  # if it is annotated with one, such as dl.int32
    default: AttributeValue = None  # None: it is required, unless it is optional
    choices: tuple[str, ...] = ()  # of a string
    host_pointer: bool = False  # dl.HostPtr, or dl.AnyPtr
    graph_only: bool = False  # dl.GraphOnly
    any_pointer: bool = False  # dl.AnyPtr

    is_tensor = False
    role: Literal["scalar"] = attrs.field(default="scalar", init=False)

    @property
    def kind(self) -> NumberKind | Literal["str"]:
        return self.type.kind

    @property
    def is_required(self) -> bool:
        return self.default is None and not self.optional

    @property
    def is_wrapped(self) -> bool:
        """Whether it is a number that may be absent. An absent list is just empty."""
        is_number = not self.type.is_list and self.kind != "str"
        return self.host_pointer or (self.optional and is_number)

    @property
    def in_cann(self) -> AttributeType:
        """CANN has no absent number, so an optional one is a list of at most one."""
        return TYPES[f"list[{self.kind}]"] if self.is_wrapped else self.type


Parameter: TypeAlias = Tensor | Attribute


def counted(parameters: Iterable[Parameter]) -> list[Tensor]:
    return [p for p in parameters if isinstance(p, Tensor) and p.is_counted]


def element_name(name: str, index: int) -> str:
    """What a tensor of a list goes by, among a call's arrays and in messages."""
    return f"{name}[{index}]"


def parameter_name(array: str) -> str:
    """Of one of a call's arrays."""
    return array.partition("[")[0]
