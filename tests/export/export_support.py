"""Exports for tests, and the programs that are built from them."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

from dslc.calling.backends import target_of
from dslc.lowering.chips import find_chip
from dslc.runtime.compiler import host_compiler
from dslc.runtime.simulator import chip_macros
from support import ROOT
from support.operators import cli, write

STRICT = ("-O0", "-Wall", "-Wextra", "-Werror")
_TOKEN = re.compile(r'//.*|/\*(?s:.*?)\*/|("(?:\\.|[^"\\])*"|\w+|\S)')
# What the toolkit calls each dtype in ORIG_DTYPE_*, and its number in kernel_type.h.
_TOOLKIT_DTYPES = {
    "float32": ("DT_FLOAT", 0),
    "float16": ("DT_FLOAT16", 1),
    "int8": ("DT_INT8", 2),
    "int32": ("DT_INT32", 3),
    "uint8": ("DT_UINT8", 4),
    "int16": ("DT_INT16", 6),
    "uint16": ("DT_UINT16", 7),
    "uint32": ("DT_UINT32", 8),
    "int64": ("DT_INT64", 9),
    "uint64": ("DT_UINT64", 10),
    "float64": ("DT_DOUBLE", 11),
    "bool": ("DT_BOOL", 12),
    "complex64": ("DT_COMPLEX64", 16),
    "bfloat16": ("DT_BF16", 27),
    "complex32": ("DT_COMPLEX32", 33),
}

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


def check_syntax(headers, soc):
    """Compiles them together, over the simulator's headers, and makes no code."""
    text = "".join(f'#include "{path}"\n' for path in headers)
    flags = "-std=c++17", "-fsyntax-only", f"-I{ROOT}/runtime/sim/include"
    macros = chip_macros(target_of(find_chip(soc)), auto_sync=False)
    host_compiler().run(
        [*flags, *STRICT, *macros, write(new_folder() / "all.cpp", text)]
    )


def run(*command, cwd=None):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=cwd, timeout=120
    )


def keys_of_each_build(folder, program):
    """The keys that the toolkit would find in the entry, for each row of dtypes."""
    (entry,) = folder.glob("op_kernel/*.cpp")
    (header,) = folder.glob("op_kernel/*_tiling_key.h")
    function = re.sub("#include.*", "", entry.read_text("utf-8"))
    lines = [f'#include "{header}"']
    lines += [f"#define {name} {number}" for name, number in _TOOLKIT_DTYPES.values()]
    for signature in program.signatures:
        for tensor, dtype in zip(program.tensors, signature, strict=True):
            macro = f"ORIG_DTYPE_{tensor.name.upper()}"
            name, _ = _TOOLKIT_DTYPES[dtype.name]
            lines += [f"#undef {macro}", f"#define {macro} {name}"]
        lines += ["NEXT_BUILD", function]
    source = write(new_folder() / "builds.cpp", "\n".join(lines))
    _, *builds = host_compiler().run(["-E", "-P", source]).split("NEXT_BUILD")
    return [set(map(int, re.findall(r"TILING_KEY_IS\((\d+)\)", b))) for b in builds]
