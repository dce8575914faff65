"""Templates, phrases in two languages, tables, and the licence notice.

In a template, `@name@` stands for a value. A line that starts with `%a,!b% ` is kept
only if the tag `a` is set and `b` is not; the language and the kind are tags.
"""

import functools
import os
import posixpath
import re
import textwrap
import tomllib
from collections.abc import Iterable, Sequence

from ..emit import cpp
from .job import Job

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
_CONDITION = re.compile(r"%([\w!,-]+)% ?")
_PLACE = re.compile(r"@(\w+)@")

# It names no operator, since routines of one family share the support headers.
DEFAULT_NOTICE = (
    "Exported by dslc.\n"
    "No licence is stated here; `dslc export --header FILE` puts one in its place."
)

Value = str | int | Sequence[cpp.Node]


@functools.cache
def resource(name: str) -> str:
    with open(os.path.join(_TEMPLATES, name), encoding="utf-8") as file:
        return file.read()


def fill(job: Job, template: str, *tags: str, **values: Value) -> str:
    """A value alone on its line may have many lines, or none; nodes are printed."""
    active = {*tags, *_tags(job)}
    known = {**_names(job), **values}
    lines = []
    for line in resource(f"{template}.in").splitlines():
        if condition := _CONDITION.match(line):
            wanted = condition[1].split(",")
            if any(
                (tag.lstrip("!") in active) == tag.startswith("!") for tag in wanted
            ):
                continue
            line = line[condition.end() :]
        if alone := _PLACE.fullmatch(line.lstrip()):
            indent = line[: -len(alone[0])]
            lines += _indented(known[alone[1]], indent).splitlines()
        else:
            lines.append(_PLACE.sub(lambda found: str(known[found[1]]), line))
    text = "\n".join(lines).strip("\n") + "\n"
    return text if template.endswith(".py") else re.sub(r"\n{3,}", "\n\n", text)


def _indented(value: Value, indent: str) -> str:
    text = str(value) if isinstance(value, str | int) else cpp.render(value)
    return textwrap.indent(text, indent)


def _names(job: Job) -> dict[str, Value]:
    unit = job.unit
    return {
        "Op": unit.public_name,
        "op": job.name,
        "stem": unit.stem,
        "space": unit.namespace,
        "source": source_name(job),
        "null_handle": f"ACLBLAS_STATUS_{unit.null_handle}",
    }


def _tags(job: Job) -> list[str]:
    unit = job.unit
    facts = {
        "operator": unit.is_operator,
        "reference": job.has_reference,
        "attributes": any(not p.is_tensor for p in unit.parameters),
        "graph_only": any(p.graph_only for p in unit.parameters),
        "synchronises": any(v.machine.exchanges for v in unit.variants),
        "own_op_api": job.own_op_api,
        "writes_op_api": job.writes_op_api,
    }
    return [job.kind, job.language, *(tag for tag, holds in facts.items() if holds)]


def source_name(job: Job) -> str:
    name = os.path.basename(job.unit.source_file)
    return "".join(c if c.isprintable() else "?" for c in name)


@functools.cache
def _phrases() -> dict[str, dict[str, str]]:
    return tomllib.loads(resource("phrases.toml"))


def say(job: Job, key: str, *values: object) -> str:
    return _phrases()[key][job.language].format(*values)


def translated(job: Job, message: str) -> str:
    """One of the compiler's refusals in the job's language, if there is a version."""
    for english, chinese in _phrases()["refusals"].items():
        pattern = "(.+)".join(map(re.escape, english.split("{}")))
        if job.language == "zh" and (found := re.fullmatch(pattern, message)):
            return chinese.format(*found.groups())
    return message


def table(
    job: Job, heading: str, rows: Iterable[Sequence[object]], *values: object
) -> str:
    """A Markdown table. The phrase `heading` has the column titles, between bars."""
    titles = say(job, heading, *values).split("|")
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(
        f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *cells)
    )


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in dict.fromkeys(items))


def braces(items: Iterable[object]) -> str:
    return f"{{{', '.join(map(str, items))}}}"


def with_notice(path: str, text: str, notice: str) -> str:
    """Starts a source or a script with the notice. Pages and data get none."""
    lines = _uncommented(notice)
    if not lines:
        return text
    if path.endswith((".h", ".cpp")):
        safe = (line.replace("*/", "* /").replace("/*", "/ *") for line in lines)
        lines = ["/**", *(f" * {line}" for line in safe), " */"]
    elif path.endswith(".py") or posixpath.basename(path) == "CMakeLists.txt":
        lines = [f"# {line}" for line in lines]
    else:
        return text
    return "".join(f"{line.rstrip()}\n" for line in lines) + f"\n{text}"


def _uncommented(notice: str) -> list[str]:
    """The lines of a notice, which may come as plain text or as a comment."""
    text = notice.strip()
    lines = text.splitlines()
    if text.startswith("/*") and text.endswith("*/"):
        inside = text[2:-2].lstrip("*!").rstrip("*").strip()
        return [re.sub(r"^\s*\* ?", "", line) for line in inside.splitlines()]
    for marker in ("//", "#"):
        if all(line.startswith(marker) for line in lines if line):
            return [line.removeprefix(marker).removeprefix(" ") for line in lines]
    return lines
