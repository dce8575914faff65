"""From an operator's file to the folder that an upstream repository wants."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from dslc.dsl.decorators import Entry, Routine
from dslc.lowering.chips import Chip, find_chip
from dslc.lowering.export.folders import export_files, refusal
from dslc.lowering.export.job import Job, Kind, Language, Target, Tolerance
from dslc.lowering.export.text import DEFAULT_NOTICE, with_notice

from ..errors import ArgumentError
from ..loading.compiling import choose_chip
from ..loading.modules import find_entry
from ..loading.operators import load_quietly
from ..precision import TOLERANCES
from .folder import Changes, Edits, Folder
from .formatting import formatted
from .neighbours import OP_API, check_neighbours, fitted_to
from .samples import Sampler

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
    job = Job(
        kind=kind,
        targets=tuple(_target(source, c, notes) for c in _chips(entry, kind, socs)),
        language=language,
        tolerances={k: Tolerance(t.rtol, t.atol) for k, t in TOLERANCES.items()},
        has_reference=entry.reference is not None,
        family=family,
    )
    job = fitted_to(folder, job, notes)
    if prints := job.targets[0].program.unit.prints:
        places = ", ".join(f"{span.file}:{span.line}" for span in prints)
        raise ArgumentError(f"{places}: {entry.name} still prints; remove each `print`")
    if why := refusal(job):
        raise ArgumentError(f"{kind} cannot hold {entry.name}: {why}")
    texts = formatted(export_files(job), kind, notes)
    notice = DEFAULT_NOTICE if notice is None else notice
    texts = {path: with_notice(path, text, notice) for path, text in texts.items()}
    notes += (
        f"files that it shares with {other} have changed; export that again too"
        for other in folder.outdated_by(texts)
    )
    notes += check_neighbours(folder, job, texts)
    changes = folder.update(texts, spared=OP_API if job.own_op_api else ())
    chips = [chip.name for target in job.targets for chip in target.chips]
    return Exported(entry.public_name, chips, changes, list(dict.fromkeys(notes)))


def _check_kind(entry: Entry, kind: Kind) -> None:
    if isinstance(entry, Routine) and kind != "ops-blas":
        raise ArgumentError(
            f"{entry.name} is a routine, which {kind} cannot hold; use --as ops-blas"
        )
    if not isinstance(entry, Routine) and kind == "ops-blas":
        raise ArgumentError(
            f"{entry.name} is an operator, and ops-blas holds routines; "
            "use --as ops-math or --as custom-op"
        )


def _chips(entry: Entry, kind: Kind, socs: Sequence[str]) -> list[tuple[Chip, ...]]:
    """The chips to serve, by architecture."""
    if not socs and kind == "ops-blas" and not entry.soc:
        socs = _BLAS_SOCS
    chips = list(map(find_chip, socs)) or [choose_chip(None, entry, ask_device=False)]
    groups = [
        tuple(dict.fromkeys(chip for chip in chips if chip.arch == arch))
        for arch in dict.fromkeys(chip.arch for chip in chips)
    ]
    if len(groups) > 1 and kind != "ops-blas":
        first, second = (group[0].name for group in groups[:2])
        raise ArgumentError(
            f"{first} and {second} need different kernels, and a folder for {kind} "
            "holds those of one architecture; export each to its own"
        )
    return groups


def _target(source: str, chips: tuple[Chip, ...], notes: list[str]) -> Target:
    operator = load_quietly(source, chips[0].name, "sim")
    sampler = Sampler(operator)
    target = Target(
        operator.program,
        chips,
        small=sampler.small(),
        large=sampler.large(),
        cases_csv=sampler.csv() if operator.program.kind == "routine" else "",
    )
    if sampler.disagrees:
        notes.append(
            f"{operator.name} disagrees with its reference, so its example or its unit "
            "tests will fail; `dslc test` shows where"
        )
    return target
