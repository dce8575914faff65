"""`dslc compile`: write an operator's Ascend C, and build it."""

from pathlib import Path

import click

from dslc.lowering.diagnostics import CompileError, Report
from dslc.lowering.program import Program

from ..errors import ArgumentError
from ..export.folder import Edits, Folder
from ..files import write_all
from ..loading.compiling import choose_chip, compile_entry, compile_with
from ..loading.modules import find_entry
from . import options
from .output import print_json

_MANIFEST = ".dslc-compile.json"


@click.command("compile")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.soc
@options.output_folder("Where to write.  [default: build/<operator>]")
@click.option("--emit-only", is_flag=True, help="Write the sources; build nothing.")
@click.option(
    "--dump-ir", is_flag=True, help="Print the IR after each pass; write nothing."
)
@click.option(
    "--backend",
    type=options.BACKENDS,
    default="auto",
    help="Build for the simulator, or with CANN's bisheng (the default if found).",
)
@click.option("--force", is_flag=True, help="Overwrite files that were edited.")
@click.option("--keep-edits", is_flag=True, help="Update all but the edited files.")
@options.as_json
def command(
    files: tuple[str, ...],
    soc: str | None,
    folder: Path | None,
    emit_only: bool,
    dump_ir: bool,
    backend: str,
    force: bool,
    keep_edits: bool,
    as_json: bool,
) -> None:
    """Write kernel, tiling and host code, and build it.

    FILE is a .py file, FILE.py:function, or the name of an operator of the library.
    """
    if force and keep_edits:
        raise click.UsageError("--force and --keep-edits contradict each other")
    programs = _compile_all(files, soc, backend)
    if dump_ir:
        _dump_ir(files, programs, as_json)
        return
    built_for = None if emit_only else _choose_toolchain(backend)
    contents: dict[Path, bytes] = {}
    listings: list[list[Path]] = []
    roots = [folder or Path("build", program.stem) for program in programs]
    for program, root in zip(programs, roots, strict=True):
        own = {name: text.encode() for name, text in program.files.items()}
        own |= _libraries(program, built_for) if built_for else {}
        paths = [root / name for name in own]
        for path, data in zip(paths, own.values(), strict=True):
            if contents.setdefault(path, data) != data:
                raise ArgumentError(f"two operators would write {path}; rename one")
        listings.append(paths)
    edits: Edits = "overwrite" if force else "keep" if keep_edits else "refuse"
    notes = _write_sources(list(zip(programs, roots, strict=True)), edits)
    write_all({path: data for path, data in contents.items() if path.suffix == ".so"})
    for program, root in zip(programs, roots, strict=True):
        if not built_for and (library := root / f"lib{program.stem}.so").exists():
            notes.append(f"{library} is of an earlier build, and may be out of date")

    if as_json:
        described = [
            {
                "name": p.name,
                "soc": p.chip.name,
                "tuning_file": p.tuning_file,
                "files": list(map(str, paths)),
            }
            for p, paths in zip(programs, listings, strict=True)
        ]
        print_json({"backend": built_for, "operators": described, "notes": notes})
        return
    how = {
        None: "not built",
        "sim": "built for the simulator",
        "npu": "built by bisheng",
    }
    for program, paths in zip(programs, listings, strict=True):
        tuned = f", tuned by {program.tuning_file}" if program.tuning_file else ""
        click.echo(f"{program.name} for {program.chip.name}{tuned}, {how[built_for]}:")
        click.echo("\n".join(f"  {path}" for path in paths))
    for note in notes:
        click.echo(f"note: {note}", err=True)


def _write_sources(placed: list[tuple[Program, Path]], edits: Edits) -> list[str]:
    """Says what it has done about edited files."""
    # Of folders with no manifest, as the first release left them.
    unknown: dict[Path, Path] = {}
    for program, root in placed:
        folder = Folder(root, program.name, edits, _MANIFEST)
        if edits == "refuse" and not (root / _MANIFEST).exists():
            unknown |= {root / name: root for name in folder.edited(program.files)}
        else:
            folder.check(program.files)
    copies = {path: path.with_name(f"{path.name}.orig") for path in unknown}
    if taken := next(filter(Path.exists, copies.values()), None):
        raise ArgumentError(f"{taken} is in the way of a copy; move it, or use --force")
    write_all({copy: path.read_bytes() for path, copy in copies.items()})
    notes = [
        f"{path} may have been edited, so it is saved as {copy}"
        for path, copy in copies.items()
    ]
    for program, root in placed:
        own: Edits = "overwrite" if root in unknown.values() else edits
        changes = Folder(root, program.name, own, _MANIFEST).update(program.files, ())
        notes += (
            f"{root / name} was edited and is kept; no library is built from it"
            for name in changes.kept
        )
    return list(dict.fromkeys(notes))


def _dump_ir(files: tuple[str, ...], programs: list[Program], as_json: bool) -> None:
    from dslc.lowering.emit.ir_text import ir_text
    from dslc.lowering.passes.verify import verify

    passes: list[dict[str, str]] = []

    def observe(step: str, result: object) -> None:
        verify(step, result)
        passes.append({"pass": step, "ir": ir_text(result)})

    for file, program in zip(dict.fromkeys(files), programs, strict=True):
        entry = find_entry(file, compiling_only=True)
        compile_with(entry, program.chip, observe=observe)
    if as_json:
        print_json({"passes": passes})
    else:
        click.echo("\n\n".join(f"# after {p['pass']}\n{p['ir']}" for p in passes))


def _compile_all(
    files: tuple[str, ...], soc: str | None, backend: str
) -> list[Program]:
    """Shows the mistakes of every file in one run."""
    programs, mistakes = [], Report()
    for file in dict.fromkeys(files):
        try:
            entry = find_entry(file, compiling_only=True)
            chip = choose_chip(soc, entry, ask_device=backend != "sim")
            programs.append(compile_entry(entry, chip))
        except CompileError as failure:
            mistakes.add(failure)
    mistakes.raise_if_any()
    return programs


def _choose_toolchain(backend: str) -> str:
    """Nothing is going to run, so CANN is enough without a device."""
    from ..calling.backends import has_bisheng

    if backend != "auto":
        return backend
    return "npu" if has_bisheng() else "sim"


def _libraries(program: Program, built_for: str) -> dict[str, bytes]:
    from ..calling.backends import npu, simulator

    backend = npu() if built_for == "npu" else simulator()
    libraries = [backend.build(program)]
    if built_for == "sim":  # beside the operator, so that the folder outlives the cache
        libraries.append(backend.toolchain.acl_library)
    return {path.name: path.read_bytes() for path in libraries}
