"""An operator's parameters as CANN declares them: its definition and its prototype."""

from ..dtypes import INT32, INT64, DType
from ..emit import cpp
from ..ir.unit import Unit
from ..names import plain
from ..parameters import Attribute, AttributeValue, Number, Tensor
from .job import Job, dtypes_of, inputs, outputs
from .text import braces, fill

# How a context stores a number, or each item of a list.
STORED = {"bool": "bool", "int": "int64_t", "float": "float"}


def type_name(dtype: DType) -> str:
    """As upstream's pages write it: FLOAT16, BF16, DOUBLE."""
    return dtype.acl_name.removeprefix("ACL_")


def page_name(dtype: DType) -> str:
    """As upstream's pages spell it."""
    return type_name(dtype).replace("BF16", "BFLOAT16")


def ge_type(dtype: DType) -> str:
    return f"ge::DT_{type_name(dtype)}"


def literal(value: AttributeValue) -> str:
    """A scalar argument. Floats are 32-bit, as attributes and BLAS scalars are."""
    assert value is not None
    if isinstance(value, str):
        return cpp.string(value)
    if isinstance(value, tuple):
        return braces(map(literal, value))
    if isinstance(value, complex):
        return braces(map(literal, (value.real, value.imag)))
    if isinstance(value, float):
        return cpp.floating(value, "f" if abs(value) < 3.4e38 else "")
    return str(value).lower() if isinstance(value, bool) else cpp.integer(value)


def in_cann(
    attribute: Attribute, value: AttributeValue
) -> Number | str | tuple[Number, ...]:
    """CANN has no None, so that is an empty string or list."""
    if value is None:
        return "" if attribute.kind == "str" else ()
    if attribute.is_wrapped and not isinstance(value, str | tuple):
        return (value,)
    return value


def _default(attribute: Attribute) -> str:
    return literal(in_cann(attribute, attribute.default))


def _kind(tensor: Tensor) -> str:
    return (
        "DYNAMIC" if tensor.is_list else "OPTIONAL" if tensor.optional else "REQUIRED"
    )


def prototype(job: Job) -> str:
    unit = job.unit

    def tensor(word: str, parameter: Tensor) -> str:
        dtypes = dict.fromkeys(dtypes_of(unit, parameter))
        names = braces(f"DT_{type_name(dtype)}" for dtype in dtypes)
        macro = f"{_kind(parameter)}_{word}".removeprefix("REQUIRED_")
        return f".{macro}({plain(parameter.name)}, TensorType({names}))"

    def attribute(parameter: Attribute) -> str:
        start = f"{plain(parameter.name)}, {parameter.in_cann.graph}"
        if parameter.is_required:
            return f".REQUIRED_ATTR({start})"
        return f".ATTR({start}, {_default(parameter)})"

    lines = [
        *(tensor("INPUT", p) for p in inputs(unit)),
        *(tensor("OUTPUT", p) for p in outputs(unit)),
        *map(attribute, unit.attributes),
    ]
    return fill(job, "proto.h", doc=cpp.prose(unit.doc), parameters="\n".join(lines))


def defined_parameters(unit: Unit) -> str:
    formats = braces(["ge::FORMAT_ND"] * len(unit.specialisations))
    lines = []
    for word, tensors in (("Input", inputs(unit)), ("Output", outputs(unit))):
        for tensor in tensors:
            lines += [
                f'this->{word}("{plain(tensor.name)}")',
                f"    .ParamType({_kind(tensor)})",
                f"    .DataType({braces(map(ge_type, dtypes_of(unit, tensor)))})",
                f"    .Format({formats})",
                f"    .UnknownShapeFormat({formats})",
                f"    {_passing(unit, tensor)};",
            ]
    for attribute in unit.attributes:
        lines.append(
            f'this->Attr("{plain(attribute.name)}")'
            f".AttrType({'REQUIRED' if attribute.is_required else 'OPTIONAL'})"
            f".{attribute.in_cann.graph}"
            f"({'' if attribute.is_required else _default(attribute)});"
        )
    return "\n".join(lines)


def _passing(unit: Unit, tensor: Tensor) -> str:
    if tensor.on_host:
        return ".ValueDepend(OPTIONAL)"  # REQUIRED would take only a constant
    if tensor.is_scalar:
        return f".Scalar(){_conversion(unit, tensor)}"
    if tensor.is_counted:
        return ".AutoContiguous().OutputShapeDependOnCompute()"
    return ".AutoContiguous()"


def _conversion(unit: Unit, scalar: Tensor) -> str:
    """Tells aclnn which dtype to give the number: a fixed one, or another input's."""
    dtypes, given = dtypes_of(unit, scalar), inputs(unit)
    if len(set(dtypes)) == 1:
        return f".To({ge_type(dtypes[0])})"
    for other in given:
        # The executor converts a scalar after the fact only for a single tensor.
        is_earlier_list = other.is_list and given.index(other) < given.index(scalar)
        serves = (other.is_array and not other.optional) or is_earlier_list
        if serves and dtypes_of(unit, other) == dtypes:
            return f'.To("{plain(other.name)}")'
    return ""


def inexpressible(unit: Unit) -> str | None:
    """Why the toolkit's generator would refuse the definition, if it would."""
    rows = [each.signature for each in unit.specialisations]
    hosts = [unit.tensors.index(p) for p in unit.tensors if p.on_host]
    for row in rows:
        narrow = [n for n in hosts if row[n] == INT32]
        wide = tuple(INT64 if n in narrow else dtype for n, dtype in enumerate(row))
        if wide not in rows:
            return (
                f"aclnn passes `{unit.tensors[narrow[0]].name}` as an array of int64, "
                "so CANN's generator refuses a row of dtypes with int32 there unless "
                "the same row exists with int64; give its dl.HostIn dl.int64, or both"
            )
    return None
