"""Splits a host function into cases, by conditions on its parameters.

Some things must be known while compiling: whether an optional input is there, which
way an `if` in a loop goes. If the parameters alone decide such a thing, the host tests
it first, and the function is checked once for each outcome.
"""

import attrs

from ..diagnostics import Span
from ..ir import scalars
from ..ir.scalars import Scalar

_MOST_NODES = 200  # of a condition, with its variables written out


class Undecided(Exception):
    """Asks for the function to be checked again, in both cases of `condition`."""

    def __init__(self, condition: Scalar, span: Span) -> None:
        self.condition = condition
        self.span = span


class Case:
    """What is assumed of the parameters."""

    def __init__(self, assumed: dict[Scalar, bool], inputs: set[str]) -> None:
        self.assumed = assumed
        self.meanings: dict[Scalar, Scalar] = {}  # of the variables that never change
        self._inputs = inputs

    def settled(self, condition: Scalar) -> Scalar:
        """With what is assumed of it filled in."""
        if not self.assumed:
            return condition
        meant = self._meaning(condition)
        if meant.op == "not":
            parts = [self.settled(meant.arguments[0])]
            result = scalars.negation(*parts)
        elif meant.op in ("and", "or"):
            parts = [self.settled(each) for each in meant.arguments]
            result = (scalars.both if meant.op == "and" else scalars.either)(*parts)
        else:
            test = self._in_parameters(meant)
            return (
                scalars.constant(self.assumed[test]) if test in self.assumed else meant
            )
        return condition if result == meant else result

    def split(self, condition: Scalar, span: Span) -> Undecided | None:
        """What to raise for a settled condition; None if it is not the parameters'."""
        test = self._in_parameters(condition)
        while test and test.op in ("not", "and", "or"):
            test = test.arguments[0]
        return Undecided(test, span) if test else None

    def in_words(self) -> str:
        """Of the absent inputs and the strings, which explain most mistakes."""
        said = [
            f"`{test.symbol}` is {repr(test.label) if test.op == 'is_text' else None}"
            for test, holds in self.assumed.items()
            if holds and test.op in ("is_null", "is_text")
        ]
        return f"this is the case in which {' and '.join(said)}" if said else ""

    def _meaning(self, scalar: Scalar) -> Scalar:
        return self.meanings.get(scalar, scalar)

    def _in_parameters(self, condition: Scalar) -> Scalar | None:
        left = _MOST_NODES

        def written_out(scalar: Scalar) -> Scalar | None:
            nonlocal left
            scalar, left = self._meaning(scalar), left - 1
            is_made = scalar.op in ("shape_of", "length_of") and (
                scalar.symbol not in self._inputs
            )
            if left < 0 or is_made or scalar.op == "variable":
                return None
            parts = [part for part in map(written_out, scalar.arguments) if part]
            if len(parts) < len(scalar.arguments):
                return None
            return attrs.evolve(scalar, arguments=tuple(parts))

        return written_out(condition)
