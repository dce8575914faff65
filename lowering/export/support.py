"""Gives an export its own copy of as much of the support headers as it uses.

The copy is in the operator's namespace, so it meets no other export's, of whatever
release. Which file a header goes to follows from who includes it.
"""

import functools
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..emit.files import support_headers
from .declarations import Declaration, declarations, printed
from .job import Job, Target, Tested
from .text import has_resource, resource
from .used import used

_INCLUDE = re.compile(r'^#include (?:"(.*)"|(<.*>)).*\n', re.MULTILINE)
_HEADER = re.compile(
    r"(?P<comment>(?://.*\n)*)(?s:.*?)"
    r"^namespace dslc {(?P<body>(?s:.*))^}  // namespace",
    re.MULTILINE,
)
_FOR_ONE_ARCHITECTURE = re.compile(
    r"^#if defined\(__NPU_ARCH__\) && __NPU_ARCH__ == (\d+)\n(?:(?!#).*\n)*"
    r"(?:#else.*\n((?:(?!#).*\n)*))?#endif.*\n",
    re.MULTILINE,
)
_USES = re.compile(r'\bdslc::|^#include "dslc_', re.MULTILINE)
_FEW_LINES = 300  # so many go into the one file that uses them
_LONG_PART = 100


class Homes(NamedTuple):
    """The folders of the code for the cores, and of that for the host."""

    kernel: str
    host: str


class _Header(NamedTuple):
    comment: str
    includes: tuple[str, ...]
    declared: tuple[Declaration, ...]


def with_support(
    job: Job, tested: list[Tested], files: Mapping[str, str], homes: Homes
) -> dict[str, str]:
    """`files` include support headers by name, and each other by their whole paths."""
    name = job.name
    sources = {p: text for p, text in files.items() if p.endswith((".h", ".cpp"))}
    headers = _headers([each.target for each in tested], sources.values())

    def reached(*paths: str) -> list[str]:
        return _closure(headers, (n for p in paths for n in _includes(sources[p])))

    data = [each.data_file for each in tested]
    on_cores = [each.kernel_file for each in tested] + data
    on_host = [p for p in sources if p not in on_cores and _USES.search(sources[p])]
    on_host += data
    for_cores, for_host = reached(*on_cores), reached(*on_host)
    for_tiling = reached(*(each.tiling_file for each in tested))
    wanted: set[Declaration] = set()
    for side, seen in ((on_cores, for_cores), (on_host, for_host)):
        declared = [each for header in seen for each in headers[header].declared]
        wanted |= used(declared, (sources[path] for path in side))

    parts = {
        f"{homes.kernel}/{name}_layout.h": (
            "What the host works out and the kernels of {} read.",
            [each for each in for_cores if each in for_host],
        ),
        f"{homes.kernel}/{name}_kernel_utils.h": (
            "What the kernels of {} build on.",
            [each for each in for_cores if each not in for_host],
        ),
        f"{homes.host}/{name}_tiling_utils.h": (
            "What the tiling of {} builds on.",
            [each for each in for_tiling if each not in for_cores],
        ),
        f"{homes.host}/{name}_context.h": (
            "Between CANN's interfaces and the tiling of {}.",
            [each for each in for_host if each not in (*for_cores, *for_tiling)],
        ),
    }
    places: dict[str, str] = {}
    for path, (title, some) in parts.items():
        places |= dict.fromkeys(some, path)
        includes = [n for each in some for n in headers[each].includes]
        code = _code([headers[each] for each in some], wanted, job.unit.namespace)
        users = [p for p in sources if set(some) & set(_includes(sources[p]))]
        if path.endswith("_layout.h") and len(data) == 1:
            users = data
        if some and len(users) == 1 and code.count("\n") <= _FEW_LINES:
            places |= dict.fromkeys(some, users[0])
            sources[users[0]] = _added(sources[users[0]], includes, code)
        elif some:
            head = f"// {title.format(job.unit.public_name)}\n#pragma once\n\n"
            sources[path] = _added(head, includes, code)
    linked = {p: _linked(p, text, places, sources) for p, text in sources.items()}
    return {**files, **linked}


def _includes(text: str) -> list[str]:
    return [own or system for own, system in _INCLUDE.findall(text)]


def _is_support(name: str) -> bool:
    return bool(re.fullmatch(r"dslc_\w+\.h", name))


def _headers(targets: list[Target], texts: Iterable[str]) -> dict[str, _Header]:
    """Those that `texts` include, directly or not, as they were tested."""
    tested = {n: text for t in targets for n, text in t.program.files.items()}
    served = frozenset(target.unit.chip.arch.number for target in targets)
    found: dict[str, _Header] = {}
    pending = [name for text in texts for name in _includes(text)]
    while pending:
        name = pending.pop()
        if _is_support(name) and name not in found:
            if has_resource(name):
                text = resource(name)
            else:
                text = tested.get(name) or support_headers([f'#include "{name}"'])[name]
            found[name] = _read(text, served)
            pending += found[name].includes
    return found


@functools.cache
def _read(text: str, architectures: frozenset[int]) -> _Header:
    text = _FOR_ONE_ARCHITECTURE.sub(
        lambda found: found[0] if int(found[1]) in architectures else found[2] or "",
        text,
    )
    parts = _HEADER.match(text)
    assert parts is not None, "a support header is one `namespace dslc`"
    return _Header(
        parts["comment"], tuple(_includes(text)), declarations(parts["body"])
    )


def _closure(headers: Mapping[str, _Header], names: Iterable[str]) -> list[str]:
    """The support headers among `names`, each after those that it includes."""
    found: dict[str, None] = {}

    def add(name: str) -> None:
        if name in headers and name not in found:
            for other in headers[name].includes:
                add(other)
            found[name] = None

    for name in names:
        add(name)
    return list(found)


def _code(headers: list[_Header], wanted: set[Declaration], space: str) -> str:
    """A long part keeps the comment that its header starts with."""
    parts = []
    for header in headers:
        if text := printed(header.declared, wanted).strip("\n"):
            is_long = text.count("\n") > _LONG_PART and len(headers) > 1
            parts.append(f"{header.comment}\n{text}" if is_long else text)
    code = "\n\n".join(parts)
    space = f"namespace {space}::dslc"
    return f"{space} {{\n\n{code}\n\n}}  // {space}\n" if code else ""


def _added(text: str, includes: list[str], code: str) -> str:
    """The includes go before those of `text`, and the code after them."""
    lines = "".join(
        f"#include {name}\n" if name.startswith("<") else f'#include "{name}"\n'
        for name in sorted(includes, key=lambda name: not name.startswith("<"))
    )
    own = list(_INCLUDE.finditer(text))
    start, end = (own[0].start(), own[-1].end()) if own else (len(text), len(text))
    return f"{text[:start]}{lines}{text[start:end]}\n{code}{text[end:]}"


def _linked(
    path: str, text: str, places: Mapping[str, str], files: Mapping[str, str]
) -> str:
    """Each include leads from `path` to its file, once. Comments name that too."""
    seen = {path}

    def include(found: re.Match[str]) -> str:
        wanted = places.get(found[1], found[1] or found[2])
        if wanted in seen:
            return ""
        seen.add(wanted)
        if wanted not in files:
            return found[0]
        return f'#include "{posixpath.relpath(wanted, posixpath.dirname(path))}"\n'

    def comment(found: re.Match[str]) -> str:
        return found[1] + posixpath.basename(places.get(found[2], found[2]))

    text = re.sub(r"(?m)^( *//.*)(dslc_\w+\.h)", comment, _INCLUDE.sub(include, text))
    return re.sub(r"\n{3,}", "\n\n", text)
