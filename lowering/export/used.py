"""Which declarations of the support headers some code uses.

A declaration is used if used code has its name. So all overloads stay or go together,
and what is left means what it meant. Data members stay with their class, since a brace
list fills them by position; but for the last ones, if a comment says what they are for.
"""

import functools
import re
from collections.abc import Iterable, Sequence

from .declarations import Declaration, mentions

_mentions = functools.lru_cache(maxsize=4096)(mentions)


def _from_outside(text: str) -> set[str]:
    """Code outside the namespace reaches only members without writing `dslc::`."""
    qualified = " ".join(re.findall(r"\bdslc::([\w:]+)", text))
    own = mentions(text)
    return {f".{name.lstrip('.')}" for name in own} | (mentions(qualified) & own)


def used(declared: Sequence[Declaration], users: Iterable[str]) -> set[Declaration]:
    """The declarations, members too, that the texts `users` need."""
    names = {name for text in users for name in _from_outside(text)}
    types = {name for each in declared if each.members for name in each.names}
    found: set[Declaration] = set()

    def is_wanted(each: Declaration, is_member: bool) -> bool:
        if each.is_operator and not is_member:
            return _mentions(each.text.partition(")")[0]) & types <= names
        if not each.names or each.is_data:
            return True
        return any(n in names or (is_member and f".{n}" in names) for n in each.names)

    waiting = [(each, False) for each in declared]
    while wanted := [each for each, is_member in waiting if is_wanted(each, is_member)]:
        found.update(wanted)
        for each in wanted:
            names |= _mentions(each.text) - (each.names if each.is_data else set())
        waiting = [pair for pair in waiting if pair[0] not in found]
        waiting += [(member, True) for each in wanted for member in each.members]
    return found
