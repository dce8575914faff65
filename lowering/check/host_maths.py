"""The functions of Python's `math`, on constants and on the host's numbers."""

import functools
import math
from collections.abc import Callable
from typing import Any

from ..diagnostics import Code, Span, error
from ..ir import scalars
from ..ir.needs import Need
from ..ir.scalars import Scalar, both, compare, either
from ..limits import MAX_UNROLL
from . import numbers
from .context import Context
from .things import Argument, Thing, from_python, is_constant, is_number, mismatch

# C has each of these under the same name, with so many arguments.
_IN_C = {
    **dict.fromkeys(("sqrt", "cbrt", "exp", "exp2", "expm1", "fabs"), 1),
    **dict.fromkeys(("log", "log2", "log10", "log1p", "erf", "erfc", "lgamma"), 1),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"), 1),
    **dict.fromkeys(("pow", "atan2", "copysign", "fmod", "remainder"), 2),
    **{"hypot": 2, "nextafter": 2, "gamma": 1},
}
_NEVER_RAISE = (
    "fabs",
    "copysign",
    "hypot",
    "nextafter",
    "atan2",
    "atan",
    "tanh",
    "erf",
)
_TESTS = ("isnan", "isinf", "isfinite")
_SCALES = {"degrees": 180 / math.pi, "radians": math.pi / 180}


def call(
    function: Callable[..., Any], context: Context, span: Span, *arguments: Argument
) -> Thing:
    name, given = function.__name__, [context.operand(*each) for each in arguments]
    if all(map(is_constant, given)):
        return on_constants(function, [each.value for each in given], span)
    for thing, argument in zip(given, arguments, strict=True):
        if not is_number(thing):
            help = f"on values, use dslc's functions, such as dl.{name}"
            raise mismatch(argument.span, "a number of the host", thing, help)
    result = _at_run_time(context, name, given, span)
    if result is None:
        message = f"`math.{name}` takes only constants, or not so many arguments"
        help = "docs/language.md lists what takes attributes"
        raise error(Code.NOT_CONSTANT, span, message, help)
    return result


def on_constants(
    function: Callable[..., Any], arguments: list[Any], span: Span
) -> Thing:
    slow = function in (math.factorial, math.comb, math.perm)
    try:
        if slow and any(argument > MAX_UNROLL for argument in arguments):
            raise OverflowError("the result is too large")
        return from_python(function(*arguments), {}, span)
    except (ArithmeticError, TypeError, ValueError) as failure:
        message = f"this constant cannot be computed: {failure}"
        raise error(Code.BAD_VALUE, span, message, "check its arguments") from None


def _at_run_time(
    context: Context, name: str, given: list[Scalar], span: Span
) -> Scalar | None:
    code, first, count = context.code, given[0], len(given)
    if _IN_C.get(name) == count:
        return _in_c(context, name, given, span)
    if name == "log" and count == 2:
        logs = [_in_c(context, "log", [each], span) for each in given]
        code.imply(compare("!=", logs[1], 0.0), Need.MATH_DOMAIN(name), span)
        return scalars.apply("/", "float", *logs)
    if name in ("gcd", "lcm"):
        whole = [numbers.as_int(each, span) for each in given]
        sizes = [code.checked(numbers.unary("abs", n, span), span) for n in whole]
        return functools.reduce(functools.partial(_common, context, name, span), sizes)
    if count > 1:
        return None
    if name in ("floor", "ceil", "trunc", "round"):
        if first.kind == "float":
            first = numbers.unary("rint" if name == "round" else name, first, span)
        return code.checked(scalars.apply("int", "int", first), span)
    if name == "isqrt":
        number = numbers.as_int(first, span)
        code.imply(compare(">=", number, 0), Need.MATH_DOMAIN(name), span)
        return scalars.integer("isqrt", number)
    if name in _SCALES:
        scale = scalars.constant(_SCALES[name])
        return scalars.apply("*", "float", numbers.as_float(first), scale)
    return _test(name, first) if name in _TESTS else None


def _test(name: str, number: Scalar) -> Scalar:
    return Scalar("math", "bool", (numbers.as_float(number),), name)


def _in_c(context: Context, name: str, given: list[Scalar], span: Span) -> Scalar:
    """Where Python raises an error, the call is refused."""
    code = context.code
    result = Scalar("math", "float", tuple(map(numbers.as_float, given)), name)
    if name in _NEVER_RAISE:
        return result
    result = code.name(name, result, span)
    from_nan = functools.reduce(either, (_test("isnan", each) for each in given))
    finite = functools.reduce(both, (_test("isfinite", each) for each in given))
    excused = both(_test("isinf", result), scalars.negation(finite))
    holds = either(_test("isfinite", result), either(from_nan, excused))
    code.imply(holds, Need.MATH_DOMAIN(name), span)
    return result


def _common(context: Context, name: str, span: Span, a: Scalar, b: Scalar) -> Scalar:
    divisor = scalars.integer("gcd", a, b)
    if name == "gcd":
        return divisor
    part = scalars.integer("//", a, scalars.integer("maximum", divisor, 1))
    return context.code.checked(scalars.integer("*", part, b), span)
