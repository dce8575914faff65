"""What a caller must see to, for the pages: each constraint once, in plain words.

The author's requirements are all listed. Of the checks that operations imply, many hold
by the way the operator is written, such as that `x.reshape(-1)` keeps the size. One is
listed if a sample call failed it, or if it is plainly about the caller's arguments.
"""

import re

from ..emit import cpp
from ..ir import host
from ..ir.needs import Message, Need
from ..ir.scalars import TRUE, Scalar
from .conditions import in_words
from .job import Job
from .text import as_text, say, translated

# The table of parameters has these, or the general note on sizes.
_SAID_ELSEWHERE = {
    *(Need.CHOICES, Need.LIST_LENGTH, Need.FEW_ITEMS, Need.FEW_AXES),
    *(Need.FITS_INT64, Need.VALID_SHAPE, Need.JOINED_SIZE, Need.PADDED_SIZE),
}
_MOSTLY_HOLD = {
    *(Need.NEW_SIZE, Need.NEW_SHAPE, Need.ITEM_EXISTS, Need.VALUES_BROADCAST),
    *(Need.ONE_SHAPE, Need.ALL_STORED, Need.VALUE_FITS, Need.VIEW_INSIDE),
}


def constraints(job: Job) -> list[str]:
    """In the order in which the generated code checks them."""
    found = []
    for specialisation in job.unit.specialisations:
        statements = list(host.statements(specialisation.body))
        for each in statements:
            if not isinstance(each, host.Require) or each.condition == TRUE:
                continue
            if each.implied is None:
                found += (
                    [as_text(each.message)] if each.message else in_words(job, each)
                )
            elif _is_the_callers(job, each, each.implied):
                found.append(_implied(job, each, each.implied, statements))
    return list(dict.fromkeys(found))


def _named(message: Message) -> set[str]:
    return set(re.findall(r"`(\w+)`", message.english))


def _passed(job: Job) -> list[str]:
    """The parameters whose shapes and values are the caller's to choose."""
    unit = job.unit
    return [p.name for p in unit.parameters if p.role != "out" or not unit.is_operator]


def _is_the_callers(job: Job, statement: host.Require, message: Message) -> bool:
    named, numbers = _named(message), {p.name for p in job.unit.tensors if p.is_scalar}
    if message.need in _SAID_ELSEWHERE or (named and named <= numbers):
        return False
    refusal = f"{cpp.place(statement.span)}: {statement.message}"
    if not job.unit.is_operator or any(
        sample.refusal.startswith(refusal) for sample in job.target.refused
    ):
        return True
    return bool(named) and named <= {*_passed(job)} and message.need not in _MOSTLY_HOLD


def _implied(
    job: Job, check: host.Require, message: Message, statements: list[host.Statement]
) -> str:
    """A message that names no argument is led by those which its condition is about."""
    text, passed = translated(job, message), _passed(job)
    if _named(message) & {*passed}:
        return text
    sources = _sources(check.condition, statements)
    names = [f"`{name}`" for name in passed if name in sources]
    return say(job, "about", say(job, "comma").join(names), text) if names else text


def _sources(value: Scalar, statements: list[host.Statement]) -> set[str]:
    """The names that a value is made from, through the variables between."""
    seen: set[Scalar] = set()
    pending = [value]
    while pending:
        for leaf in set(pending.pop().walk()) - seen:
            seen.add(leaf)
            for each in statements:
                match each:
                    case host.Assign(variable, Scalar() as source) if variable == leaf:
                        pending.append(source)
                    case host.SetShape(name, source) if name == leaf.symbol:
                        pending.append(source)
                    case host.Element(name, home) if name == leaf.symbol:
                        pending.append(Scalar("length_of", "int", symbol=home))
    return {each.symbol for each in seen if each.op != "variable"}
