"""Templates, phrases in two languages, tables, and the licence notice.

Templates are Jinja2's. A page has one for each language, in `zh/` and `en/`.
"""

import functools
import os
import posixpath
import re
import tomllib
from collections.abc import Iterable, Sequence

import jinja2

from ..emit import cpp
from ..emit.aclnn import header_name
from ..ir.needs import Message
from .job import Job, Tested, is_plain

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

DEFAULT_NOTICE = (
    "Exported by dslc. No licence is stated here; `dslc export --header FILE` adds one."
)

Value = str | int | Sequence[cpp.Node]


@functools.cache
def resource(name: str) -> str:
    with open(os.path.join(_TEMPLATES, name), encoding="utf-8") as file:
        return file.read()


def has_resource(name: str) -> bool:
    return os.path.isfile(os.path.join(_TEMPLATES, name))


def fill(job: Job, template: str, of: Tested | None = None, /, **values: Value) -> str:
    """Nodes are printed. Blank lines in a row become one, except in Python.

    The text is about the architecture `of`, or else about the first.
    """
    folder = f"{job.language}/" if template.endswith(".md") else ""
    known = _facts(job, of or job.tested[0])
    known |= {name: _printed(value) for name, value in values.items()}
    text = _JINJA.get_template(f"{folder}{template}.jinja").render(known)
    text = text.strip("\n") + "\n"
    return text if template.endswith(".py") else re.sub(r"\n{3,}", "\n\n", text)


def _printed(value: Value) -> str | int:
    """Text has no last line end, since the template's line supplies it."""
    if isinstance(value, int):
        return value
    text = value if isinstance(value, str) else cpp.render(value)
    return "\n".join(text.splitlines())


def _facts(job: Job, tested: Tested) -> dict[str, object]:
    """What every template may use."""
    unit = tested.target.unit
    return {
        "Op": unit.public_name,
        "op": job.name,
        "Api": unit.api_name,
        "api_header": header_name(unit),
        "api_file": header_name(unit).removesuffix(".h"),
        "generated_api": job.generated_api,
        "plain": is_plain(unit),
        "counted": bool(unit.counted),
        "steps": unit.has_steps,
        "flat": any(target.unit.is_flat for target in job.targets),
        "outer_space": unit.namespace,
        "space": tested.namespace,
        "kernel_file": tested.kernel_file,
        "tiling_file": tested.tiling_file,
        "tested": job.tested,
        "several": unit.is_operator and len(job.targets) > 1,
        "source": source_path(job),
        "null_handle": f"ACLBLAS_STATUS_{unit.null_handle}",
        "kind": job.kind,
        "in_repository": job.in_repository,
        "operator": unit.is_operator,
        "reference": job.has_reference,
        "meeting_keys": " || ".join(
            f"launch.key == {key}" for key in unit.by_key() if unit.meets(key)
        ),
        "synchronises": any(map(unit.meets, unit.by_key())),
        "own_op_api": job.own_op_api,
        "writes_op_api": job.writes_op_api,
        "aclnn_type": job.aclnn_type,
        "forwards": job.forwards,
    }


def source_path(job: Job) -> str:
    path = f"{job.source_folder}/{job.source}"
    return "".join(c if c.isprintable() else "?" for c in path)


@functools.cache
def _phrases() -> dict[str, dict[str, str]]:
    return tomllib.loads(resource("constraints.toml") + resource("phrases.toml"))


def say(job: Job, key: str, *values: object) -> str:
    return _phrases()[key][job.language].format(*values)


def translated(job: Job, message: Message) -> str:
    if job.language == "en":
        return message.english
    words = _phrases()["need_words"]
    texts = (str(value).replace("' or '", "' 或 '") for value in message.values)
    values = (words.get(text, text) for text in texts)
    return _phrases()["needs"][message.need.name].format(*values)


def table(
    job: Job, heading: str, rows: Iterable[Sequence[object]], *values: object
) -> str:
    """A Markdown table. The phrase `heading` has the column titles, between bars."""
    titles = say(job, heading, *values).split("|")
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(
        f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *cells)
    )


def as_text(prose: str) -> str:
    """An author's words for a page: outside code and formulas, `<` opens no tag."""
    kept = r"(?s)(`+).*?\1|(\$+).*?\2|<(?=[A-Za-z/!?])"
    return re.sub(kept, lambda found: "&lt;" if found[0] == "<" else found[0], prose)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in dict.fromkeys(items))


def braces(items: Iterable[object]) -> str:
    return f"{{{', '.join(map(str, items))}}}"


def with_notice(path: str, text: str, notice: str) -> str:
    """Starts a source or a script with the notice. Pages and data get none."""
    lines = _uncommented(notice)
    if not lines:
        return text
    if path.endswith((".h", ".cpp")) and len(lines) == 1:
        lines = [
            f"// {lines[0].rstrip().rstrip(chr(92))}"
        ]  # a backslash would continue it
    elif path.endswith((".h", ".cpp")):
        safe = (line.replace("*/", "* /").replace("/*", "/ *") for line in lines)
        lines = ["/**", *(f" * {line}" for line in safe), " */"]
    elif path.endswith(".py") or posixpath.basename(path) == "CMakeLists.txt":
        lines = [f"# {line}" for line in lines]
    else:
        return text
    return "".join(f"{line.rstrip()}\n" for line in lines) + f"\n{text}"


def has_notice(text: str, notice: str) -> bool:
    return all(line.strip() in text for line in _uncommented(notice))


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
