"""Formats exported C++ as its repository does, with clang-format."""

import importlib.util
import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dslc.lowering.export.job import Kind

_SHARED_STYLE = {
    "BasedOnStyle": "Google",
    "ColumnLimit": 120,
    "IndentWidth": 4,
    "AccessModifierOffset": -4,
    "DerivePointerAlignment": False,
    "PointerAlignment": "Left",
    "BreakBeforeBraces": "Custom",
    "BraceWrapping": {"AfterFunction": True, "SplitEmptyFunction": False},
    "BreakBeforeTernaryOperators": False,
    "SpacesBeforeTrailingComments": 1,
    "AllowShortIfStatementsOnASingleLine": False,
    "AllowShortLoopsOnASingleLine": False,
    "SortIncludes": False,
    "BreakStringLiterals": False,  # so that the tokens stay those that were tested
}
_STYLES: dict[Kind, dict[str, object]] = {
    "ops-math": {"PenaltyBreakAssignment": 1000},
    "ops-nn": {"PenaltyBreakAssignment": 1000},
    "ops-blas": {"AlignAfterOpenBracket": "AlwaysBreak"},
    "custom-op": {"AlignAfterOpenBracket": "AlwaysBreak"},
}


def formatted(files: Mapping[str, str], kind: Kind, notes: list[str]) -> dict[str, str]:
    """If clang-format is missing or fails, the text stays as it is, with a note."""
    sources = [path for path in files if path.endswith((".h", ".cpp"))]
    style = json.dumps(_SHARED_STYLE | _STYLES[kind])
    program = _find_clang_format()
    problem = "was not found (pip install clang-format)"
    if program is not None:
        try:
            with tempfile.TemporaryDirectory(prefix="dslc-") as scratch:
                copies = {
                    p: Path(scratch, f"{n}{Path(p).suffix}")
                    for n, p in enumerate(sources)
                }
                for path, copy in copies.items():
                    copy.write_text(files[path], "utf-8")
                command = [
                    program,
                    f"--style={style}",
                    "-i",
                    *map(str, copies.values()),
                ]
                subprocess.run(command, capture_output=True, text=True, check=True)
                return {**files, **{p: c.read_text("utf-8") for p, c in copies.items()}}
        except subprocess.CalledProcessError as error:
            problem = f"failed ({error.stderr.strip().partition(chr(10))[0]})"
        except OSError as error:
            problem = f"could not run ({error.strerror})"
    notes.append(f"clang-format {problem}, so the sources are not in upstream's style")
    return dict(files)


def _find_clang_format() -> str | None:
    """The one that was installed with dslc, whether or not it is on PATH; else any."""
    package = importlib.util.find_spec("clang_format")
    if package and package.origin:
        own = Path(package.origin).parent / "data" / "bin"
        if found := shutil.which("clang-format", path=own):
            return found
    return shutil.which("clang-format")
