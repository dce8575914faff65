"""`print` in a body. Only the build that is made for it stores anything."""

from collections.abc import Iterator

from ..diagnostics import Span
from ..dtypes import DType
from ..ir.kernel import Queue, Value, View
from ..ir.scalars import Scalar
from . import numbers, watching
from .context import Context
from .things import Argument, Choice, HostPointer, Selection, Thing, is_tuple, mismatch


def call(context: Context, span: Span, *arguments: Argument) -> None:
    pieces = list(_joined(context, arguments, " "))
    context.prints.append(span)
    if context.watch and context.watch.prints:
        watching.log_print(context, pieces, span)


def _joined(
    context: Context, arguments: tuple[Argument, ...], between: str
) -> Iterator[str | Scalar | Value | Selection]:
    for number, (thing, span) in enumerate(arguments):
        if number:
            yield between
        yield from _pieces(context, thing, span)


def _pieces(
    context: Context, thing: Thing, span: Span
) -> Iterator[str | Scalar | Value | Selection]:
    if thing is None or isinstance(thing, str | DType):
        yield str(thing)
    elif numbers.is_shape(thing) or isinstance(thing, Selection):
        yield thing
    elif is_tuple(thing):
        yield "("
        yield from _joined(context, tuple(Argument(t, span) for t in thing), ", ")
        yield ",)" if len(thing) == 1 else ")"
    elif isinstance(thing, Value | View | Queue | Choice | HostPointer):
        yield watching.value_of(context, context.operand(thing, span), span)
    elif watching.is_host(thing):
        yield watching.value_of(context, thing, span)
    else:
        help = "print text, numbers, shapes, tensors and values; of a list, its items"
        raise mismatch(span, "something to print", thing, help)
