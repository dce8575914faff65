"""What an export would disturb: other people's files, routines and operators."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

import attrs

from dslc.lowering.export import blas
from dslc.lowering.export.job import Job
from dslc.runtime.places import cann_home

from ..errors import ArgumentError
from .folder import Changes, Folder

_OP_APIS = ("op_api/", "op_host/op_api/")
# The folders of an operator from which a repository builds whatever it finds.
_BUILT = ("op_api", "op_graph", "op_host", "op_kernel", "tests")
_COMMENT_OR_STRING = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"')
_ROUTINE = re.compile(r"\b(aclblas[A-Z]\w*)\s*\([^(){};]*\)\s*\{")


def fitted_to(folder: Folder, job: Job, notes: list[str]) -> Job:
    """Makes room for what the folder holds of other people's."""
    if job.kind == "ops-blas":
        readme = f"blas/{job.family}/README.md"
        job = attrs.evolve(job, own_readme=folder.is_foreign(readme))
        if job.own_readme:
            notes.append(f"{readme} is kept; merge README_{job.name}.md into it")
        if not _is_declared(folder.root / "include/cann_ops_blas.h", job):
            notes.append(
                f"put the declaration of include/cann_ops_blas_{job.name}.h into "
                "ops-blas's cann_ops_blas.h, and remove any other declaration or "
                f"definition of {job.unit.public_name}; docs/zh/api_list.md must "
                "list it"
            )
    if job.in_repository:
        own = next((f for f in _OP_APIS if folder.has_own(f"{f}aclnn_*.cpp")), "")
        job = attrs.evolve(job, own_op_api=own)
        if own:
            inner = f"aclnnInner{job.unit.public_name}GetWorkspaceSize"
            sources = (folder.root / path for path in folder.find(f"{own}*.cpp"))
            calls_inner = any(inner in _text_of(path) for path in sources)
            job = attrs.evolve(job, own_calls_inner=calls_inner)
            notes.append(f"{own} is hand-written, so it is kept, with {job.aclnn_type}")
        if own == _OP_APIS[1] and job.kind == "ops-math":
            notes.append(
                f"move {own} to op_api/, where the export's CMake looks for it"
            )
        place = folder.root.resolve()
        if (
            place.parent.parent.name == "experimental"
            and place.parent.name.isidentifier()
        ):
            job = attrs.evolve(job, category=place.parent.name)
        if place.name != job.name:
            notes.append(f"in {job.kind}, this folder must be named {job.name}")
    return job


def spared(job: Job) -> tuple[str, ...]:
    """The folders that are left as they are."""
    return (job.own_op_api, "tests/ut/op_api/") if job.own_op_api else ()


def check_neighbours(folder: Folder, job: Job, texts: Mapping[str, str]) -> list[str]:
    """Notes on what `texts` leave to mend. Raises if a routine would be lost."""
    if job.kind == "ops-blas":
        _refuse_to_lose_routines(folder, job, texts)
        return list(_second_definitions(folder, job, texts))
    if job.in_repository:
        return list(_leftovers(folder, job, texts))
    return list(_built_in_name(job))


def broken_includes(folder: Folder, changes: Changes) -> Iterator[str]:
    """A source that the user has edited may include a header that has moved."""
    near = {str(PurePosixPath(path).parent) for path in changes.kept} | {"op_api"}
    for path in sorted(p for each in near for p in folder.find(f"{each}/*.[ch]*")):
        text = "" if path in changes.written else _text_of(folder.root / path)
        for header in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(path), header))
            if wanted in changes.removed:
                yield (
                    f"{path} includes {wanted}, which this export no longer has; "
                    "move your edits to a fresh copy of it"
                )


def _refuse_to_lose_routines(
    folder: Folder, job: Job, texts: Mapping[str, str]
) -> None:
    """ops-blas keeps some routines in the file of a relative."""
    listed = ""
    for path in texts:
        if (
            path.startswith("blas/")
            and path.endswith(".cpp")
            and not folder.keeps(path)
        ):
            others = _routines_in(folder.root / path) - {job.unit.public_name}
            if others:
                listed += f"\n  {folder.root / path}: {', '.join(sorted(others))}"
    if listed:
        raise ArgumentError(
            f"the export would replace files that define other routines:{listed}\n"
            "Nothing was changed. Move those routines, and the kernels that they "
            "launch, to files of their own, or delete them; then use --force."
        )


def _second_definitions(
    folder: Folder, job: Job, texts: Mapping[str, str]
) -> Iterator[str]:
    name = job.unit.public_name
    for target in job.targets:
        for path in folder.find(f"blas/*/{target.arch_folder}/*.cpp"):
            stays = path not in texts and folder.is_foreign(path)
            if stays and name in _routines_in(folder.root / path):
                yield f"{path} defines {name} too; remove that definition"


def _routines_in(source: Path) -> set[str]:
    return set(_ROUTINE.findall(_COMMENT_OR_STRING.sub(" ", _text_of(source))))


def _leftovers(folder: Folder, job: Job, texts: Mapping[str, str]) -> Iterator[str]:
    found = [
        path
        for built in _BUILT
        for path in folder.find(f"{built}/**/*")
        if PurePosixPath(path).suffix in (".h", ".cpp", ".txt")
        and path not in texts
        and folder.is_foreign(path)
        and not path.startswith(spared(job))
    ]
    if found:
        yield (
            f"{job.kind} may also build these files, which are no part of the export; "
            f"delete those of an older {job.unit.public_name}: {', '.join(found)}"
        )


def _built_in_name(job: Job) -> Iterator[str]:
    """torch_npu looks a function up in installed packages first, by name alone."""
    function, home = f"aclnn{job.unit.api_name}", cann_home()
    headers = list(home.glob("include/aclnnop/**/*.h")) if home else []
    declaration = re.compile(rf"\b{function}GetWorkspaceSize\b")
    if not headers:
        subject = f"if CANN has an {function} of its own, this package replaces it"
    elif any(declaration.search(_text_of(header)) for header in headers):
        subject = f"CANN has an {function} of its own, which this package replaces"
    else:
        return
    yield (
        f"{subject}, for torch_npu too; install with --install-path as README.md "
        "shows, or give the operator another type"
    )


def _text_of(path: Path) -> str:
    """Empty if there is no such file to read."""
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""


def _is_declared(header: Path, job: Job) -> bool:
    text = _text_of(header)
    declared, wanted = (re.sub(r"\s", "", each) for each in (text, blas.prototype(job)))
    return wanted in declared
