"""`dslc doctor`: what was found on this machine, and what to do about the rest."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import attrs
import click

from dslc.runtime import cache
from dslc.runtime.cann import find_cann
from dslc.runtime.compiler import host_compiler
from dslc.runtime.errors import ToolchainError
from dslc.runtime.places import cache_root

from ..calling.backends import device_soc
from . import options
from .cache import summary
from .output import print_json


@attrs.frozen
class _Finding:
    ok: bool
    detail: str
    help: str = ""


def _examine(probe: Callable[[], str]) -> _Finding:
    try:
        ok, text = True, probe()
    except ToolchainError as error:
        ok, text = False, str(error)
    detail, _, advice = text.partition("\n")
    return _Finding(ok, detail, advice)


def _compiler() -> str:
    compiler = host_compiler()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "probe.cpp")
        source.write_text("#include <optional>\nstd::optional<int> probe;\n")
        compiler.run(["-std=c++17", "-fsyntax-only", source])
    return f"{compiler.program}: {compiler.version()}"


def _cache() -> str:
    root = cache_root()
    nearest = next(filter(os.path.exists, (root, *root.parents)))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ToolchainError(
            f"cannot write to {root}\nSet DSLC_CACHE_DIR to a writable folder."
        )
    return f"{root}\n{summary(cache.usage())}"


def _cann() -> str:
    cann = find_cann()
    version = ".".join(map(str, cann.version or ["of unknown version"]))
    parts = f"{cann.compiler.program.name} and {cann.acl_library.name}"
    return f"CANN {version} at {cann.home}, with {parts}"


@click.command("doctor")
@options.as_json
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Say which compiler, CANN and device were found.

    The status is 1 if kernels can run neither on the simulator nor on an NPU.
    """
    compiler, folder, cann = map(_examine, (_compiler, _cache, _cann))
    device = _examine(device_soc) if cann.ok else _Finding(False, "needs CANN")
    backend = None
    if folder.ok and (device.ok or compiler.ok):
        backend = "npu" if device.ok else "sim"
    findings = {"compiler": compiler, "cache": folder, "cann": cann, "device": device}
    if as_json:
        report = {name: attrs.asdict(finding) for name, finding in findings.items()}
        print_json({**report, "backend": backend})
    else:
        for name, finding in findings.items():
            status = "ok" if finding.ok else "missing"
            click.echo(f"{name:10}{status:9}{finding.detail}")
            for line in finding.help.splitlines():
                click.echo(f"{'':19}{line}")
        verdicts = {
            "npu": "Kernels run on the NPU.",
            "sim": "Kernels run on the simulator, which needs no CANN and no device.",
            None: "Kernels cannot run here.",
        }
        click.echo(f"\n{verdicts[backend]}")
    ctx.exit(0 if backend else 1)
