"""The host's lists of numbers, whose length a call decides."""

from ..diagnostics import Span
from ..ir import scalars
from ..ir.needs import Need
from ..ir.scalars import ITEM_KINDS, LIST_KINDS, Kind, Scalar, compare, integer
from ..limits import MAX_ITEMS
from .host_code import HostCode
from .things import Thing, is_list, is_number, is_tuple, mismatch

_WIDENING: tuple[Kind, ...] = ("bool", "int", "float")


def widest(*kinds: Kind) -> Kind:
    """The kind of number that holds all of these."""
    return max(kinds, key=_WIDENING.index, default="bool")


def item_kind(thing: Thing) -> Kind | None:
    """Of a list, a shape or a tuple of numbers; None for any other thing."""
    if isinstance(thing, Scalar):
        return "int" if thing.kind == "shape" else ITEM_KINDS.get(thing.kind)
    if is_tuple(thing) and all(map(is_number, thing)):
        return widest(*(each.kind for each in thing))
    return None


def as_kind(number: Scalar, kind: Kind) -> Scalar:
    return number if number.kind == kind else scalars.apply(kind, kind, number)


def as_list(thing: Thing, span: Span, least: Kind = "bool") -> Scalar:
    """With items of at least that kind."""
    own = item_kind(thing)
    if own is None:
        help = "a list whose length a call decides holds numbers of the host"
        raise mismatch(span, "a list of numbers", thing, help)
    kind = widest(own, least)
    if is_tuple(thing):
        return Scalar("list", LIST_KINDS[kind], tuple(as_kind(n, kind) for n in thing))
    found: Scalar = thing
    if found.kind == LIST_KINDS[kind]:
        return found
    return Scalar("as_list", LIST_KINDS[kind], (found,))


def alike(left: Thing, right: Thing, span: Span) -> tuple[Scalar, Scalar]:
    kind = widest(*filter(None, (item_kind(left), item_kind(right))))
    return as_list(left, span, kind), as_list(right, span, kind)


def name_of(thing: Scalar) -> str:
    """For messages."""
    is_named = thing.op in ("attribute", "variable") and thing.symbol != "list"
    return f"`{thing.symbol}`" if is_named else "the list"


def joined(code: HostCode, left: Thing, right: Thing, span: Span) -> Scalar:
    first, second = alike(left, right, span)
    total = integer("+", scalars.length(first), scalars.length(second))
    code.imply(compare("<=", total, MAX_ITEMS), Need.FEW_ITEMS(MAX_ITEMS), span)
    return Scalar("joined", first.kind, (first, second))


def repeated(code: HostCode, items: Thing, times: Scalar, span: Span) -> Thing:
    if is_tuple(items) and times.is_constant and len(items) * times.whole <= MAX_ITEMS:
        return items * max(times.whole, 0)
    once = as_list(items, span)
    total = integer("*", scalars.length(once), times)
    few = scalars.both(compare("<=", times, MAX_ITEMS), compare("<=", total, MAX_ITEMS))
    none = scalars.either(
        compare("<=", times, 0), compare("==", scalars.length(once), 0)
    )
    code.imply(scalars.either(none, few), Need.FEW_ITEMS(MAX_ITEMS), span)
    return Scalar("repeated", once.kind, (once, times))


def contains(items: Thing, number: Thing, span: Span) -> Scalar:
    if not is_number(number):
        raise mismatch(span, "a number before `in`", number, "the list holds numbers")
    listed = as_list(items, span, number.kind)
    return Scalar(
        "contains", "bool", (listed, as_kind(number, ITEM_KINDS[listed.kind]))
    )


def position(
    code: HostCode, index: Scalar, length: Scalar, name: str, span: Span
) -> Scalar:
    """An index, checked, and counted from the front."""
    inside = scalars.both(
        compare("<", index, length), compare(">=", index, integer("negative", length))
    )
    if index.is_constant:
        inside = compare(">", length, max(index.whole, -1 - index.whole))
    code.imply(inside, Need.ITEM_EXISTS(name), span)
    if code.range_of(index)[0] >= 0:
        return index
    return scalars.choose(compare("<", index, 0), integer("+", length, index), index)


def replaced(
    code: HostCode, items: Thing, index: Scalar, number: Thing, span: Span
) -> Thing:
    """As after `items[index] = number`."""
    if (
        is_tuple(items)
        and index.is_constant
        and -len(items) <= index.whole < len(items)
    ):
        changed = list(items)
        changed[index.whole] = number
        return tuple(changed)
    if not is_number(number):
        raise mismatch(span, "a number", number, "the list holds numbers of the host")
    listed = as_list(items, span, number.kind)
    at = position(code, index, scalars.length(listed), name_of(listed), span)
    new = as_kind(number, ITEM_KINDS[listed.kind])
    return Scalar("replaced", listed.kind, (listed, at, new))


def binary(code: HostCode, op: str, left: Thing, right: Thing, span: Span) -> Thing:
    """`+` and `*` where they make a list; None where they do not."""
    if op == "+" and (is_list(left) or is_list(right)):
        return joined(code, left, right, span)
    for items, times in ((left, right), (right, left)):
        is_sequence = is_tuple(items) or item_kind(items)
        if op == "*" and is_sequence and is_number(times) and times.kind == "int":
            return repeated(code, items, times, span)
    return None
