"""Python's arithmetic on the host's numbers and shapes."""

from ..diagnostics import Code, Span, error
from ..dtypes import DType
from ..ir import scalars
from ..ir.needs import Need
from ..ir.scalars import Kind, Scalar
from ..limits import MAX_RANK, MAX_UNROLL
from . import lists
from .host_code import HostCode
from .things import (
    ComplexScalar,
    Sequence,
    Slice,
    Thing,
    count_items,
    describe,
    is_constant,
    is_list,
    is_number,
    is_tuple,
    mismatch,
    number,
)

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BITWISE = ("&", "|", "^", "<<", ">>")
_ROUNDINGS = ("floor", "ceil", "trunc", "rint")


def apply(op: str, kind: Kind, span: Span, *arguments: Scalar) -> Scalar:
    try:
        result = scalars.apply(op, kind, *arguments)
    except (ArithmeticError, ValueError) as failure:
        message = f"this constant cannot be computed: {failure}"
        raise error(Code.BAD_VALUE, span, message, "check its operands") from None
    if result.is_constant:
        number(result.value, span)  # refuses an integer past 64 bits
    return result


def as_int(thing: Thing, span: Span) -> Scalar:
    if not isinstance(thing, Scalar) or thing.kind != "int":
        raise mismatch(span, "an int", thing, "sizes and indices are host integers")
    return thing


def is_int(thing: Thing) -> bool:
    return isinstance(thing, Scalar) and thing.kind == "int"


def as_float(thing: Scalar) -> Scalar:
    return thing if thing.kind == "float" else scalars.apply("float", "float", thing)


def constant_int(thing: Thing, what: str, low: int, high: int, span: Span) -> int:
    if not as_int(thing, span).is_constant:
        message = f"{what} must be known when the operator is compiled"
        raise error(Code.NOT_CONSTANT, span, message, "use a literal or a constant")
    if not low <= thing.value <= high:
        message = f"{what} cannot be {thing.value}"
        raise error(Code.BAD_VALUE, span, message, f"use a value from {low} to {high}")
    return int(thing.value)


def as_shape(thing: Thing, span: Span) -> Scalar:
    if isinstance(thing, Scalar) and thing.kind == "shape":
        return thing
    if isinstance(thing, Scalar) and thing.kind == "list[int]":
        return Scalar("to_shape", "shape", (thing,))
    if not is_tuple(thing):
        raise mismatch(span, "a shape", thing, "write a tuple of ints, such as (n,)")
    if len(thing) > MAX_RANK:
        message = Need.FEW_AXES(MAX_RANK).english
        raise error(Code.BAD_VALUE, span, message, "merge some of them")
    return scalars.shape(*(as_int(extent, span) for extent in thing))


def is_shape(thing: Thing) -> bool:
    return isinstance(thing, Scalar) and thing.kind == "shape"


def truth(thing: Thing, span: Span) -> Scalar:
    if thing is None or isinstance(thing, str) or is_tuple(thing):
        return scalars.constant(bool(thing))
    if is_list(thing) or is_shape(thing) or isinstance(thing, Sequence):
        length = thing.length if isinstance(thing, Sequence) else scalars.length(thing)
        return scalars.compare("!=", length, 0)
    if not is_number(thing):
        help = (
            "on values use & | ~ and dl.where; `if`, `and`, `or`, `not` are the host's"
        )
        raise mismatch(span, "a condition on the host's numbers", thing, help)
    return thing if thing.kind == "bool" else scalars.compare("!=", thing, 0)


def unary(op: str, operand: Thing, span: Span) -> Thing:
    """`op` is + - ~, or the name of a one-argument primitive."""
    if isinstance(operand, ComplexScalar) and op in "+-":
        return ComplexScalar(
            *(unary(op, p, span) for p in (operand.real, operand.imag))
        )
    if not is_number(operand) or (op == "~" and operand.kind == "float"):
        raise mismatch(span, f"an operand for `{op}`", operand, "use a number")
    kind: Kind = "float" if operand.kind == "float" else "int"
    if op == "+" or (op in _ROUNDINGS and kind == "int"):
        return operand
    if op == "~" and operand.kind == "bool":
        return scalars.negation(operand)
    if op in ("-", "~", "abs"):
        return apply({"-": "negative", "~": "invert"}.get(op, op), kind, span, operand)
    return apply(op, "float", span, as_float(operand))


def binary(code: HostCode, op: str, left: Thing, right: Thing, span: Span) -> Thing:
    """`op` is an operator, "maximum" or "minimum"."""
    if is_number(left) and is_number(right):
        return _arithmetic(code, op, left, right, span)
    if op in ("==", "!="):
        same = _equal(left, right, span)
        return same if op == "==" else scalars.negation(same)
    if op == "+" and is_tuple(left) and is_tuple(right):
        return bounded(left + right, span)
    if (made := lists.binary(code, op, left, right, span)) is not None:
        return made
    if op == "+" and (is_shape(left) or is_shape(right)):
        return scalars.concatenate(as_shape(left, span), as_shape(right, span))
    if op in ("+", "-", "*") and _is_complex(left) and _is_complex(right):
        return _complex_arithmetic(op, as_complex(left), as_complex(right), span)
    message = f"`{op}` does not apply to {describe(left)} and {describe(right)}"
    raise error(Code.TYPE_MISMATCH, span, message, "use numbers or values")


def bounded(items: tuple[Thing, ...], span: Span) -> tuple[Thing, ...]:
    if count_items(items) > MAX_UNROLL:
        message = f"a tuple has at most {MAX_UNROLL} items"
        raise error(Code.TOO_LARGE, span, message, "pass a large table as a tensor")
    return items


def as_complex(thing: Scalar | ComplexScalar) -> ComplexScalar:
    if isinstance(thing, ComplexScalar):
        return thing
    return ComplexScalar(as_float(thing), scalars.constant(0.0))


def index_sequence(code: HostCode, of: Thing, index: Thing, span: Span) -> Thing:
    """Indexes or slices a shape; or by constants, a tuple."""
    if isinstance(index, Slice):
        return _slice_sequence(of, index, span)
    if not is_constant(index) and (is_shape(of) or all(map(is_number, of))):
        shape = as_shape(of, span)
        rank, axis = scalars.rank(shape), as_int(index, span)
        inside = scalars.compare("!=", scalars.integer("axis_bit", axis, rank), 0)
        code.imply(inside, Need.AXIS_EXISTS(), span)
        return scalars.extent(shape, axis)
    position = _position(index, span)
    needed = position + 1 if position >= 0 else -position
    if not is_tuple(of):
        enough = scalars.compare(">=", scalars.rank(of), needed)
        code.imply(enough, Need.LEAST_RANK(needed), span)
        if position == -1 or enough == scalars.FALSE:
            return scalars.columns(of)
        return scalars.extent(of, position)
    if len(of) < needed:
        message = f"a tuple of {len(of)} has no item {position}"
        raise error(Code.BAD_INDEX, span, message, "indices start at 0")
    return of[position]


def _slice_sequence(of: Thing, cut: Slice, span: Span) -> Thing:
    bounds = (cut.start, cut.stop, cut.step)
    if is_tuple(of) and all(each is None or is_constant(each) for each in bounds):
        if cut.step == scalars.ZERO:
            raise error(Code.BAD_INDEX, span, "a step cannot be 0", "use 1 or -1")
        return of[slice(*(each and _position(each, span) for each in bounds))]
    shape = as_shape(of, span)
    if bounds == (None, None, scalars.constant(-1)):
        return scalars.reversal(shape)
    if cut.step is not None:
        message = "a shape takes no step but `[::-1]`"
        raise error(Code.BAD_INDEX, span, message, "list its extents one by one")
    start = scalars.ZERO if cut.start is None else as_int(cut.start, span)
    stop = MAX_RANK if cut.stop is None else as_int(cut.stop, span)
    return scalars.subshape(shape, start, stop)


def _position(index: Thing, span: Span) -> int:
    return constant_int(index, "this index", -MAX_UNROLL, MAX_UNROLL, span)


def _is_complex(thing: Thing) -> bool:
    return isinstance(thing, ComplexScalar) or is_number(thing)


def _arithmetic(
    code: HostCode, op: str, left: Scalar, right: Scalar, span: Span
) -> Scalar:
    kinds = {left.kind, right.kind}
    kind: Kind = "float" if "float" in kinds or op == "/" else "int"
    if op in COMPARISONS:
        return scalars.compare(op, left, right)
    if op == "**":
        return _power(code, left, right, kind, span)
    if kind == "float" and op in _BITWISE:
        message = f"`{op}` takes integers on the host"
        raise error(Code.TYPE_MISMATCH, span, message, "convert with int(...)")
    if kinds == {"bool"} and op in ("&", "|", "^"):
        if op == "^":
            return scalars.compare("!=", left, right)
        return (scalars.both if op == "&" else scalars.either)(left, right)
    if op in ("//", "%"):
        code.imply(scalars.compare("!=", right, 0), Need.DIVISOR(), span)
    if op in ("<<", ">>"):
        code.imply(within(right, 0, 63), Need.HOST_SHIFT(), span)
        if right.is_constant and not 0 <= right.value <= 63:
            return left  # the check above refuses whenever this is reached
    if kind == "float":
        left, right = as_float(left), as_float(right)
    return code.checked(apply(op, kind, span, left, right), span)


def within(value: Scalar, low: int, high: int) -> Scalar:
    above, below = scalars.compare(">=", value, low), scalars.compare("<=", value, high)
    return scalars.both(above, below)


def _power(
    code: HostCode, base: Scalar, exponent: Scalar, kind: Kind, span: Span
) -> Scalar:
    if kind == "float" or (is_constant(exponent) and exponent.value < 0):
        return apply("pow", "float", span, as_float(base), as_float(exponent))
    result = scalars.ONE
    for _ in range(constant_int(exponent, "an integer's exponent", 0, 63, span)):
        result = code.checked(apply("*", "int", span, result, base), span)
    return result


def _complex_arithmetic(
    op: str, left: ComplexScalar, right: ComplexScalar, span: Span
) -> ComplexScalar:
    def of(op: str, a: Scalar, b: Scalar) -> Scalar:
        return apply(op, "float", span, a, b)

    a, b, c, d = left.real, left.imag, right.real, right.imag
    if op != "*":
        return ComplexScalar(of(op, a, c), of(op, b, d))
    real = of("-", of("*", a, c), of("*", b, d))
    return ComplexScalar(real, of("+", of("*", a, d), of("*", b, c)))


def _equal(left: Thing, right: Thing, span: Span) -> Scalar:
    if isinstance(left, DType) and isinstance(right, DType):
        return scalars.constant(left == right)
    if _is_complex(left) and _is_complex(right):
        left, right = as_complex(left), as_complex(right)
        return scalars.both(
            scalars.compare("==", left.real, right.real),
            scalars.compare("==", left.imag, right.imag),
        )
    if is_list(left) or is_list(right):
        return scalars.compare("==", *lists.alike(left, right, span))
    if all(each is None or isinstance(each, str) for each in (left, right)):
        return scalars.constant(left == right)
    if is_shape(left) or is_shape(right):
        return scalars.compare("==", as_shape(left, span), as_shape(right, span))
    if is_tuple(left) and is_tuple(right):
        same = scalars.constant(len(left) == len(right))
        for a, b in zip(left, right, strict=False):
            pair = is_number(a) and is_number(b)
            item = scalars.compare("==", a, b) if pair else _equal(a, b, span)
            same = scalars.both(same, item)
        return same
    message = f"cannot compare {describe(left)} with {describe(right)}"
    help = "compare a dtype with a dtype, and a pointer with `is None`"
    raise error(Code.TYPE_MISMATCH, span, message, help)
