"""From an operator's file to the folder that an upstream repository wants."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from dslc.dsl.decorators import Entry, Routine
from dslc.lowering.chips import Chip, find_chip
from dslc.lowering.diagnostics import suggest
from dslc.lowering.export.docstring import described
from dslc.lowering.export.folders import export_files, refusal
from dslc.lowering.export.job import Job, Kind, Language, Target, Tolerance
from dslc.lowering.export.text import DEFAULT_NOTICE, has_notice, with_notice

from ..errors import ArgumentError
from ..loading.compiling import choose_chip
from ..loading.modules import find_entry
from ..loading.operators import load_quietly
from ..precision import TOLERANCES
from .folder import Changes, Edits, Folder
from .formatting import formatted
from .neighbours import broken_includes, check_neighbours, fitted_to, spared
from .samples import Sampler
from .sources import Sources, read_exactly, sources_of

_BLAS_SOCS = ("Ascend910B", "Ascend950PR")


@attrs.frozen
class Exported:
    """What an export did, and what its user should know."""

    public_name: str
    socs: list[str]
    changes: Changes
    notes: list[str]


def export(
    source: str,
    kind: Kind,
    destination: Path,
    *,
    socs: Sequence[str] = (),
    language: Language = "zh",
    notice: str | None = None,
    family: str | None = None,
    edits: Edits = "refuse",
) -> Exported:
    """Builds the operator and runs sample calls on the simulator, then writes."""
    entry = find_entry(source)
    _check_kind(entry, kind)
    folder = Folder(destination, f"{kind} {entry.public_name}", edits)
    if kind != "ops-blas":
        folder.claim()
    notes: list[str] = []
    targets = tuple(
        _target(source, kind, chips, notes) for chips in _chips(entry, kind, socs)
    )
    sources = sources_of(entry, (target.program for target in targets))
    job = Job(
        kind=kind,
        targets=targets,
        language=language,
        tolerances={k: Tolerance(t.rtol, t.atol) for k, t in TOLERANCES.items()},
        has_reference=entry.reference is not None,
        source=sources.main,
        chosen_family=family,
    )
    job = fitted_to(folder, job, notes)
    if prints := job.targets[0].program.unit.prints:
        places = ", ".join(f"{span.file}:{span.line}" for span in prints)
        raise ArgumentError(f"{places}: {entry.name} still prints; remove each `print`")
    if why := refusal(job):
        raise ArgumentError(f"{kind} cannot hold {entry.name}: {why}")
    texts = formatted(export_files(job), kind, notes)
    stated = DEFAULT_NOTICE if notice is None else notice
    texts = {path: with_notice(path, text, stated) for path, text in texts.items()}
    texts |= _copies(folder, job, sources, notice, notes)
    notes += check_neighbours(folder, job, texts)
    notes += _unknown_parameters(job)
    changes = folder.update(texts, spared=spared(job))
    notes += broken_includes(folder, changes)
    chips = [chip.name for target in job.targets for chip in target.chips]
    return Exported(entry.public_name, chips, changes, list(dict.fromkeys(notes)))


def _copies(
    folder: Folder, job: Job, sources: Sources, notice: str | None, notes: list[str]
) -> dict[str, str]:
    """The sources, to the byte: a notice above them would move the lines."""
    copies = {}
    for name, original in sources.files.items():
        folder.disown(original)
        path, text = f"{job.source_folder}/{name}", read_exactly(original)
        if (folder.root / path).resolve() != original.resolve():
            copies[path] = text
        if notice and name.endswith(".py") and not has_notice(text, notice):
            notes.append(
                f"{path} lacks the licence notice, which would move the lines that the "
                f"export cites; add it to {original}, and export again"
            )
    return copies


def _unknown_parameters(job: Job) -> Iterator[str]:
    names = [p.name for p in job.unit.parameters]
    for name in described(job.unit).parameters:
        if name not in names:
            advice = suggest(name, names, "it is left out of the pages")
            yield f"the docstring describes `{name}`, which is no parameter; {advice}"


def _check_kind(entry: Entry, kind: Kind) -> None:
    if isinstance(entry, Routine) and kind != "ops-blas":
        raise ArgumentError(
            f"{entry.name} is a routine, which {kind} cannot hold; use --as ops-blas"
        )
    if not isinstance(entry, Routine) and kind == "ops-blas":
        raise ArgumentError(
            f"{entry.name} is an operator, and ops-blas holds routines; "
            "use --as ops-math, ops-nn or custom-op"
        )


def _chips(entry: Entry, kind: Kind, socs: Sequence[str]) -> list[tuple[Chip, ...]]:
    """The chips to serve, by architecture."""
    if not socs and kind == "ops-blas" and not entry.soc:
        socs = _BLAS_SOCS
    chips = list(map(find_chip, socs)) or [choose_chip(None, entry, ask_device=False)]
    return [
        tuple(dict.fromkeys(chip for chip in chips if chip.arch == arch))
        for arch in sorted({chip.arch for chip in chips})
    ]


def _target(
    source: str, kind: Kind, chips: tuple[Chip, ...], notes: list[str]
) -> Target:
    operator = load_quietly(source, chips[0].name, "sim")
    sampler, has_tests = Sampler(operator), kind in ("ops-math", "ops-nn")
    target = Target(
        operator.program,
        chips,
        small=sampler.small(),
        large=sampler.large(),
        refused=() if kind == "ops-blas" else sampler.refused(),
        edges=sampler.edges() if has_tests else (),
        planned=sampler.planned() if has_tests else (),
        cases_csv=sampler.csv() if kind == "ops-blas" else "",
    )
    if sampler.disagrees:
        notes.append(
            f"{operator.name} disagrees with its reference, so its example or its unit "
            "tests will fail; `dslc test` shows where"
        )
    return target
