"""What a docstring says of an operator: its function, its formula and its parameters.

Sections may be in Google's style, NumPy's or Sphinx's, in English or in Chinese.
"""

import re
import textwrap
from collections.abc import Collection
from typing import NamedTuple

from ..ir.unit import Unit
from .job import outputs

_PARAMETERS = ("args", "arguments", "parameters", "inputs", "attributes")
_PARAMETERS_ZH = ("参数", "参数说明", "输入", "属性")
_RESULTS = ("returns", "return", "outputs", "返回", "返回值", "输出")
_FORMULAS = ("formula", "math", "公式", "计算公式")
_TITLES = "|".join((*_PARAMETERS, *_PARAMETERS_ZH, *_RESULTS, *_FORMULAS))

_INDENTED = r"(?:\n*\n[ \t]+.*)*"
_GOOGLE = re.compile(rf"^(?:\.\. )?({_TITLES}) *[:：]+(.*{_INDENTED})", re.I | re.M)
_NUMPY = re.compile(rf"^({_TITLES})\n---+((?:\n(?!.+\n---).*)*)", re.I | re.M)
_SPHINX = re.compile(
    rf"^:(?:(type|rtype)\b[^:\n]*|param (?:[^:\n]* )?(\w+)|returns?):(.*{_INDENTED})",
    re.M,
)
_DISPLAYED = re.compile(r"^\$\$(?s:.+?)\$\$", re.M)
# `x: ...`, `x, y (Tensor): ...`, or as NumPy has it, `x : Tensor` above its text.
_ENTRY = re.compile(
    rf"^(?:- )?`?(\w+(?:`?, *`?\w+)*)`?(?: *\(.*?\))?( *[:：]|$)(.*)({_INDENTED})", re.M
)


class Description(NamedTuple):
    function: str  # all that is in no section
    formula: str  # as Markdown
    parameters: dict[str, str]  # by name, which may be one that the operator lacks


def described(unit: Unit) -> Description:
    made = [p.name for p in outputs(unit)]
    names = {p.name for p in unit.parameters}
    formulas: list[str] = []
    parameters: dict[str, str] = {}

    def result(text: str) -> bool:
        """Takes what is said of a result without a name, if there is only one."""
        if len(made) == 1:
            parameters.setdefault(made[0], _one_line(text))
        return len(made) == 1

    def section(found: re.Match[str]) -> str:
        title, (first, _, rest) = found[1].lower(), found[2].partition("\n")
        text = f"{first.strip()}\n{textwrap.dedent(rest)}".strip()
        if title in _FORMULAS:
            formulas.append(_formula(text, is_latex=title == "math"))
            return ""
        entries = _entries(text, names, has_types=found.re is _NUMPY)
        if title in _RESULTS and not (entries and entries.keys() <= names):
            return "" if result(next(iter(entries.values()), text)) else found[0]
        parameters.update(entries)
        return "" if entries else found[0]

    def field(found: re.Match[str]) -> str:
        if found[2]:
            parameters[found[2]] = _one_line(found[3])
        return "" if found[1] or found[2] or result(found[3]) else found[0]

    def displayed(found: re.Match[str]) -> str:
        formulas.append(found[0])
        return ""

    rest = _SPHINX.sub(field, _GOOGLE.sub(section, _NUMPY.sub(section, unit.doc)))
    rest = re.sub(r"\n{3,}", "\n\n", _DISPLAYED.sub(displayed, rest)).strip()
    return Description(rest, "\n\n".join(filter(None, formulas)), parameters)


def _entries(text: str, known: Collection[str], has_types: bool) -> dict[str, str]:
    entries: dict[str, str] = {}
    for names, colon, first, rest in _ENTRY.findall(text):
        listed = re.findall(r"\w+", names)
        if colon or has_types or listed[0] in known:
            words = rest if has_types and rest.strip() else first + rest
            entries |= dict.fromkeys(listed, _one_line(words))
    return entries


def _one_line(text: str) -> str:
    """Chinese has no spaces to put where its lines meet."""
    joined = re.sub(r"(?<=[^\0-\xff])\s*\n\s*(?=[^\0-\xff])", "", text)
    return " ".join(joined.split())


def _formula(text: str, is_latex: bool) -> str:
    """LaTeX is displayed as such, and anything else as code."""
    if not text or text.startswith(("$", "```")):
        return text
    if is_latex or re.search(r"\\[A-Za-z]|[_^]{", text):
        return f"$$\n{text}\n$$"
    return f"```text\n{text}\n```"
