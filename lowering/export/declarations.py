"""Reads a support header as a list of declarations, and prints those that are wanted.

It knows as much C++ as the support headers use. Whatever it cannot name is always kept.
"""

import itertools
import re
from collections.abc import Container, Iterator, Sequence

import attrs

_TOKEN = re.compile(
    r"""
      (?P<comment> //.* | /\*(?s:.*?)\*/ )
    | (?P<directive> ^[ \t]*\# (?:\\\n|.)* )
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \.?\d(?:'?\w|\.)*
    | (?P<name> \w+ )
    | :: | -> | \S
    """,
    re.VERBOSE | re.MULTILINE,
)
_TRAILING_COMMENT = re.compile(r"[ \t]*//.*")
_CLASSES = ("struct", "class", "union")
_NOT_CALLS = ("__attribute__", "alignas", "decltype")
_FOREIGN = ("AscendC", "std", "ge", "gert", "platform_ascendc")  # namespaces
_CALLED_UNSEEN = ("begin", "end")  # by a range-based `for`

_Token = re.Match[str]


@attrs.frozen(eq=False)
class Declaration:
    """`text` starts with the comment. That of a scope ends at its opening brace."""

    text: str
    names: frozenset[str] = frozenset()
    is_data: bool = False  # a data member
    is_operator: bool = False
    members: tuple["Declaration", ...] = ()
    closer: str = ""  # of a scope

    @property
    def directive(self) -> str:
        """Such as `if` or `endif`; empty if this is no line of the preprocessor."""
        found = re.fullmatch(r"(?:\s*//.*\n)*\s*#\s*(\w+)(?s:.*)", self.text)
        return found[1] if found else ""


def declarations(text: str) -> tuple[Declaration, ...]:
    return tuple(_split(text, _code(text), 0, ""))


def mentions(text: str) -> set[str]:
    """The names in some code. One that can only be a member's starts with a dot.

    So does the label of an initialiser, as in `{/* low */ 0}`.
    """
    found = {f".{label}" for label in re.findall(r"/\* (\w+) \*/", text)}
    words = ["", ""]
    for token in _code(text):
        if token["directive"] and not re.match(r"\s*#\s*include", token[0]):
            found |= mentions(token[0].partition("#")[2])
        elif token["name"] and not (words[1] == "::" and words[0] in _FOREIGN):
            found.add(f".{token[0]}" if words[1] in (".", "->") else token[0])
        words = [words[1], token[0]]
    return found


def printed(some: Sequence[Declaration], wanted: Container[Declaration]) -> str:
    """Leaves out the others, and each `#if` that then has nothing inside."""
    groups: list[list[tuple[str, bool]]] = [[]]
    for each in some:
        if each.directive.startswith("if"):
            groups.append([(each.text, False)])
        elif each.directive in ("else", "elif"):
            groups[-1].append((each.text, False))
        elif each.directive == "endif":
            inside = groups.pop()
            if any(counts for _, counts in inside):
                groups[-1] += [*inside, (each.text, False)]
        elif each in wanted:
            members = printed(each.members, wanted).removesuffix(",")  # of an enum
            groups[-1].append((each.text + members + each.closer, True))
        elif each.text.startswith("\n\n"):
            groups[-1].append(("\n\0", False))  # what follows takes over its blank line
    text = "".join(text for text, _ in groups[0])
    text = re.sub(r"(?:\n\0)+\n+", "\n\n", text).replace("\n\0", "")
    return re.sub(r"\s*\b(?:private|protected|public):\Z", "", text)


def _code(text: str) -> list[_Token]:
    return [token for token in _TOKEN.finditer(text) if not token["comment"]]


def _split(
    text: str, tokens: Sequence[_Token], start: int, owner: str
) -> Iterator[Declaration]:
    """The declarations of a scope that begins at `start`, of the class `owner`."""
    while tokens:
        count = _length(tokens)
        own, tokens = tokens[:count], tokens[count:]
        end = _end_of(text, own[-1])
        yield _declaration(text, own, start, end, owner)
        start = end


def _end_of(text: str, token: _Token) -> int:
    comment = _TRAILING_COMMENT.match(text, token.end())
    return (comment or token).end()


def _length(tokens: Sequence[_Token]) -> int:
    """How many tokens the first declaration has."""
    if tokens[0]["directive"]:
        return 1
    if tokens[0][0] in ("public", "protected", "private"):
        return 2
    is_type = tokens[_past_template(tokens)][0] in (*_CLASSES, "enum", "typedef")
    depth = 0
    for count, token in enumerate(tokens, 1):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        following = tokens[count][0] if count < len(tokens) else ""
        ends_body = token[0] == "}" and following not in (";", ",", "{", "(", ".")
        if depth == 0 and (token[0] == ";" or (ends_body and not is_type)):
            return count
    return len(tokens)


def _past_template(tokens: Sequence[_Token]) -> int:
    if tokens[0][0] != "template":
        return 0
    depth = brackets = 0
    for index, token in enumerate(tokens[1:], 2):
        brackets += (token[0] == "(") - (token[0] == ")")
        depth += 0 if brackets else (token[0] == "<") - (token[0] == ">")
        if depth == 0:
            return index
    return 0


def _declaration(
    text: str, tokens: Sequence[_Token], start: int, end: int, owner: str
) -> Declaration:
    tokens = tokens[_past_template(tokens) :] if tokens[0]["name"] else tokens
    words = [token[0] for token in tokens]
    whole = _without_headings(text[start:end])
    if tokens[0]["directive"] or words[-1] == ":" or words[0] == "static_assert":
        return Declaration(whole)
    if words[0] in (*_CLASSES, "enum", "namespace") and "{" in words:
        return _scope(text, tokens, start, end)
    outer = list(_outermost(tokens))
    for word, following in itertools.pairwise(outer):
        if word == "operator":
            return Declaration(whole, is_operator=True)
        if word.isidentifier() and following == "(" and word not in _NOT_CALLS:
            is_implicit = owner and word in (owner, *_CALLED_UNSEEN)
            return Declaration(whole, frozenset(() if is_implicit else [word]))
        if following == "=":
            break
    names = {
        word
        for word, following in itertools.pairwise(outer)
        if word.isidentifier() and following in ("=", ",", "[", "{", ";")
    }
    is_data = bool(owner) and words[0] not in ("using", "static")
    return Declaration(whole, frozenset(names), is_data)


def _outermost(tokens: Sequence[_Token]) -> Iterator[str]:
    """The words outside all brackets, with the opening ones, less any initialiser."""
    depth, is_value = 0, False
    for word in (token[0] for token in tokens):
        is_value = is_value and not (depth == 0 and word in (",", ";"))
        if depth == 0 and not is_value:
            yield word
        is_value = is_value or (depth == 0 and word == "=")
        opening, closing = ("({[", ")}]") if is_value else ("({[<", ")}]>")
        depth += (word in opening) - (word in closing)


def _scope(text: str, tokens: Sequence[_Token], start: int, end: int) -> Declaration:
    words = [token[0] for token in tokens]
    opener = words.index("{")
    closer = len(words) - 1 - words[::-1].index("}")
    is_scoped = words[:2] in (["enum", "class"], ["enum", "struct"])
    name, inside = words[1 + is_scoped], tokens[opener + 1 : closer]
    whole = _without_headings(text[start:end])
    if not name.isidentifier() or words[closer + 1 :] not in ([], [";"]) or not inside:
        return Declaration(whole)
    begin = _end_of(text, tokens[opener])
    names = {name}
    if words[0] == "enum":
        members = _enumerators(text, inside, begin)
        names.update(() if is_scoped else (n for m in members for n in m.names))
        if not all("=" in member.text for member in members):
            return Declaration(whole, frozenset(names))  # their order numbers them
    elif words[0] == "namespace":
        return Declaration(whole, frozenset(names))
    else:
        members = _with_optional_data(list(_split(text, inside, begin, name)))
    return Declaration(
        _without_headings(text[start:begin]),
        frozenset(names),
        members=members,
        closer=text[_end_of(text, inside[-1]) : end],
    )


def _with_optional_data(members: list[Declaration]) -> tuple[Declaration, ...]:
    """The last data members may follow a comment "Only for ...:", and go together."""
    for start, first in enumerate(members):
        if first.is_data and first.text.lstrip().startswith("// Only for "):
            some = list(itertools.takewhile(lambda each: each.is_data, members[start:]))
            names = frozenset(f".{name}" for each in some for name in each.names)
            together = Declaration("".join(each.text for each in some), names)
            return (*members[:start], together, *members[start + len(some) :])
    return tuple(members)


def _enumerators(
    text: str, tokens: Sequence[_Token], start: int
) -> tuple[Declaration, ...]:
    found, name = [], ""
    for token in tokens:
        name = name or token[0]
        if token[0] == "," or token is tokens[-1]:
            end = _end_of(text, token)
            found.append(Declaration(text[start:end], frozenset([name])))
            start, name = end, ""
    return tuple(found)


def _without_headings(text: str) -> str:
    """A comment with a blank line after it speaks of several declarations."""
    return re.sub(r"\A(?:\s*//.*)+\n\n", "\n\n", text)
