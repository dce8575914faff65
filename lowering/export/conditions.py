"""The condition of a `dl.require` that has no message, in words where it is simple."""

import ast
import functools
import linecache
import re

from ..diagnostics import Span
from ..ir import host
from .job import Job
from .shapes import requirement
from .text import say

_RELATIONS = {
    ast.Eq: "equal",
    ast.NotEq: "unequal",
    ast.Lt: "below",
    ast.LtE: "at_most",
    ast.Gt: "above",
    ast.GtE: "at_least",
}
_BETWEEN_CHINESE = re.compile("(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
_MIRRORED = {"below": "above", "at_most": "at_least"}
_MIRRORED |= {b: a for a, b in _MIRRORED.items()}


def in_words(job: Job, statement: host.Require) -> list[str]:
    """A sentence for each side of its `and`."""
    whole = _expression_at(statement.span)
    if whole is None:
        return [requirement(statement)]
    sentences = _Speaker(job, statement).sentences(whole)
    return [_BETWEEN_CHINESE.sub("", each) for each in sentences]


class _Speaker:
    def __init__(self, job: Job, statement: host.Require) -> None:
        self._say = functools.partial(say, job)
        self._is_operator = job.unit.is_operator
        # A reader of the page has not seen the module's constants.
        self._constants = {
            each.label: each.value
            for specialisation in job.unit.specialisations
            for other in host.statements(specialisation.body)
            if isinstance(other, host.Require)
            and other.span.file == statement.span.file
            for each in other.condition.walk()
            if each.label and each.is_constant
        }

    def sentences(self, test: ast.expr) -> list[str]:
        match test:
            case ast.BoolOp(ast.And(), sides):
                return [each for side in sides for each in self.sentences(side)]
            case ast.BoolOp(
                ast.Or(),
                [ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]), other],
            ):
                return [self._say("if_given", name, s) for s in self.sentences(other)]
            case ast.Call(
                ast.Name("all"),
                [ast.GeneratorExp(each, [ast.comprehension(item, items, [])])],
            ):
                names = ast.unparse(item), ast.unparse(items)
                return [self._say("for_each", *names, s) for s in self.sentences(each)]
            case ast.Compare() if words := self._comparison(test):
                return [words]
            case ast.Compare(first, [_, _, *_] as relations, others):
                links = zip([first, *others], relations, others, strict=False)
                tests = (ast.Compare(a, [relation], [b]) for a, relation, b in links)
                return [each for link in tests for each in self.sentences(link)]
        return [self._say("requires", ast.unparse(test))]

    def _comparison(self, test: ast.Compare) -> str | None:
        sides, say = [test.left, *test.comparators], self._say
        relations = [_RELATIONS.get(type(each)) for each in test.ops]
        shapes = [_owner(side, "shape") for side in sides]
        if all(shapes) and set(relations) == {"equal"}:
            return say("same_shapes", self._listed(shapes, "and"))
        match test:
            case ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)]):
                return say("must_be_given" if self._is_operator else "not_null", name)
            case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items)]):
                choices = self._listed(list(map(self._noun, items)), "or")
                return say("equal", self._noun(left), choices)
            case ast.Compare(ast.BinOp(a, ast.Mod(), b), [ast.Eq()], [ast.Constant(0)]):
                return say("multiple", self._noun(a), self._noun(b))
            case ast.Compare(
                ast.Call(ast.Name("min"), [_, _, *_] as some), [_], [least]
            ):
                if relations[0] in ("above", "at_least"):
                    nouns = self._listed(list(map(self._noun, some)), "and")
                    return say(relations[0], nouns, self._noun(least))
        owner = _owner(sides[-1], "ndim")
        is_negated = ast.unparse(sides[0]) == f"-{ast.unparse(sides[-1])}"
        if relations == ["at_most", "below"] and owner and is_negated:
            return say("an_axis", self._noun(sides[1]), owner)
        if relations == ["at_most", "at_most"]:
            low, subject, high = map(self._noun, sides)
            return say("between", subject, low, high)
        if len(relations) > 1 or relations[0] is None:
            return None
        first, second = map(self._noun, sides)
        if self._number(sides[0]) is not None:
            return say(_MIRRORED.get(relations[0], relations[0]), second, first)
        is_alike = relations == ["equal"] and self._number(sides[1]) is None
        return say("alike" if is_alike else relations[0], first, second)

    def _listed(self, nouns: list[str], word: str) -> str:
        *others, last = nouns
        return (
            self._say(word, self._say("comma").join(others), last) if others else last
        )

    def _number(self, value: ast.expr) -> object:
        if isinstance(value, ast.Name):
            return self._constants.get(value.id)
        try:
            number = ast.literal_eval(value)
        except ValueError:
            return None
        return number if isinstance(number, int | float) else None

    def _noun(self, value: ast.expr) -> str:
        if (number := self._number(value)) is not None:
            return str(number)
        for field in ("ndim", "size", "shape"):
            if owner := _owner(value, field):
                return self._say(f"{field}_of", owner)
        match value:
            case ast.Call(ast.Name("len"), [ast.Name(name)]):
                return self._say("length_of", f"`{name}`")
            case ast.Subscript(shape, axis) if owner := _owner(shape, "shape"):
                if self._number(axis) == -1:
                    return self._say("last_extent_of", owner)
                if not isinstance(axis, ast.Slice):
                    return self._say("extent_of", owner, self._noun(axis))
        return f"`{ast.unparse(value)}`"


def _owner(value: ast.expr, field: str) -> str:
    """The `x` of `x.field`, as code; empty for anything else."""
    is_field = isinstance(value, ast.Attribute) and value.attr == field
    return f"`{ast.unparse(value).removesuffix(f'.{field}')}`" if is_field else ""


@functools.lru_cache(maxsize=8)
def _expressions(source: str) -> dict[tuple[int, int], ast.expr]:
    """The outermost expression at each line and byte."""
    found = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.expr))
    return {(n.lineno, n.col_offset): n for n in reversed(list(found))}


def _expression_at(span: Span) -> ast.expr | None:
    """All of it, where a span has only the first line. It may start with brackets."""
    expressions = _expressions("".join(linecache.getlines(span.file)))
    start = len(span.text[: span.column - 1].encode())
    brackets = len(span.text) - span.column + 1
    brackets -= len(span.text[span.column - 1 :].lstrip("( "))
    places = ((span.line, start + skipped) for skipped in range(brackets + 1))
    return next(filter(None, map(expressions.get, places)), None)
