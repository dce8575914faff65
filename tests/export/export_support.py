"""Exports for tests, and the programs that are built from them."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

from support.operators import cli

STRICT = ("-O0", "-Wall", "-Wextra", "-Werror")
_TOKEN = re.compile(r'//.*|/\*(?s:.*?)\*/|("(?:\\.|[^"\\])*"|\w+|\S)')

_scratch = tempfile.TemporaryDirectory(prefix="dslc-tests-")


def new_folder():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


@functools.cache
def exported(source, kind, *options):
    """The folder of an export, made once in a process. Tests must not change it."""
    folder = new_folder()
    cli("export", source, "--as", kind, "-o", folder, *options)
    return folder


def contents(folder):
    """The bytes of each file and None for each folder, by relative path."""
    return {
        path.relative_to(folder).as_posix(): (
            None if path.is_dir() else path.read_bytes()
        )
        for path in folder.rglob("*")
    }


def texts(folder):
    found = contents(folder).items()
    return {path: data.decode() for path, data in found if data is not None}


def tokens(text):
    """C++ without its comments and its layout."""
    return list(filter(None, _TOKEN.findall(text)))


def build(*arguments):
    """The program that `dslc cc` builds, with no warning."""
    program = new_folder() / "program"
    cli("cc", *STRICT, *arguments, "-o", program)
    return program


def run(*command, cwd=None):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=cwd, timeout=120
    )
