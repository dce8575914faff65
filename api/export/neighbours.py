"""What an export would disturb: other people's files, routines and operators."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

import attrs

from dslc.lowering.export import blas
from dslc.lowering.export.job import Job
from dslc.runtime.places import cann_home

from ..errors import ArgumentError
from .folder import Folder

OP_API = ("op_api/", "tests/ut/op_api/")
# The folders of an operator from which ops-math builds whatever it finds.
_BUILT = ("op_api", "op_graph", "op_host", "op_kernel", "tests")
_COMMENT_OR_STRING = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"')
_ROUTINE = re.compile(r"\b(aclblas[A-Z]\w*)\s*\([^(){};]*\)\s*\{")


def fitted_to(folder: Folder, job: Job, notes: list[str]) -> Job:
    """Makes room for what the folder holds of other people's."""
    if job.kind == "ops-blas":
        readme = f"blas/{blas.family(job)}/README.md"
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
    if job.kind == "ops-math":
        job = attrs.evolve(job, own_op_api=folder.has_own("op_api/aclnn_*.cpp"))
        if job.own_op_api:
            inner = f"aclnnInner{job.unit.public_name}GetWorkspaceSize"
            sources = (folder.root / path for path in folder.find("op_api/*.cpp"))
            calls_inner = any(inner in _text_of(path) for path in sources)
            job = attrs.evolve(job, own_calls_inner=calls_inner)
            notes.append(
                f"op_api/ is hand-written, so it is kept, with {job.aclnn_type}"
            )
        if folder.root.resolve().name != job.name:
            notes.append(f"in ops-math, this folder must be named {job.name}")
    return job


def check_neighbours(folder: Folder, job: Job, texts: Mapping[str, str]) -> list[str]:
    """Notes on what `texts` leave to mend. Raises if a routine would be lost."""
    if job.kind == "ops-blas":
        _refuse_to_lose_routines(folder, job, texts)
        return list(_second_definitions(folder, job, texts))
    if job.kind == "ops-math":
        return list(_leftovers(folder, job, texts))
    return list(_built_in_name(job))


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
        for path in folder.find(f"blas/*/{blas.arch_folder(target)}/*.cpp"):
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
        and not (job.own_op_api and path.startswith(OP_API))
    ]
    if found:
        yield (
            "ops-math may also build these files, which are no part of the export; "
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
