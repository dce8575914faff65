"""`dslc cc`: build any Ascend C or ACL program on the simulator."""

from pathlib import Path

import click

from ..loading.programs import build_program
from . import options

_LINKER_INPUTS = (".o", ".a", ".so")
_LINKER_FLAGS = ("-l", "-L", "-Wl,")
# Compiler flags whose value may come as a word of its own.
_FLAGS_WITH_A_VALUE = ("-D", "-U", "-I", "-L", "-l", "-include", "-isystem")


class _Command(click.Command):
    """Reads the compiler's flags itself: click would find `-o` in `-fno-rtti`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours, flags = [], []
        words = iter(args)
        for word in words:
            if word in _FLAGS_WITH_A_VALUE:
                value = next(words, None)
                if value is None:
                    raise click.UsageError(f"{word} needs a value", ctx)
                flags.append(word + value)
            elif word.startswith("-") and not word.startswith(("--", "-o", "-h")):
                flags.append(word)
            else:
                ours.append(word)
        rest = super().parse_args(ctx, ours)
        ctx.params["flags"] = flags
        return rest


@click.command("cc", cls=_Command)
@click.argument(
    "sources",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option(
    "-o",
    "output",
    required=True,
    metavar="EXE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The program to write.",
)
@options.soc
@click.option(
    "--with",
    "operators",
    multiple=True,
    metavar="OP.py",
    help="Add an operator's C API and headers. May be repeated.",
)
@click.option(
    "--auto-sync/--no-auto-sync",
    default=True,
    help="Check kernels as if built with the vendor's auto-sync (the default), or not.",
)
def command(
    sources: tuple[Path, ...],
    output: Path,
    soc: str | None,
    operators: tuple[str, ...],
    auto_sync: bool,
    flags: list[str],
) -> None:
    """Build an Ascend C or ACL program on the simulator.

    Other one-dash flags (-D, -I, -g, -O2, -W..., -std=..., -L, -l) go to the C++
    compiler. The program holds the simulator, and needs neither dslc nor CANN to run.
    """
    if refused := {"-c", "-S", "-E", "-shared"}.intersection(flags):
        raise click.UsageError(f"{min(refused)}: dslc cc builds whole programs only")
    inputs = [*sources, *map(Path, operators)]
    if output.resolve() in [path.resolve() for path in inputs]:
        raise click.UsageError(f"-o {output} would overwrite an input")
    for source in sources:
        if source.suffix == ".py":
            raise click.UsageError(f"an operator is added by --with {source}")
    linking = [flag for flag in flags if flag.startswith(_LINKER_FLAGS)]
    linking += [flag for flag in flags if flag.startswith(("-f", "-static"))]
    build = build_program(
        [path for path in sources if path.suffix not in _LINKER_INPUTS],
        output,
        soc=soc,
        operators=operators,
        flags=[_absolute(flag) for flag in flags if not flag.startswith(_LINKER_FLAGS)],
        link_arguments=[
            *(str(path) for path in sources if path.suffix in _LINKER_INPUTS),
            *linking,
        ],
        auto_sync=auto_sync,
    )
    click.echo(build.warnings, err=True, nl=False)
    click.echo(f"built {output} for a simulated {build.soc}", err=True)


def _absolute(flag: str) -> str:
    """The flag with its path made absolute, since the compiler runs elsewhere."""
    for prefix in ("-include", "-isystem"):
        path = Path(flag.removeprefix(prefix))
        if flag.startswith(prefix) and path.exists():
            return f"{prefix}{path.absolute()}"
    return flag
