"""Operators for the kit's tests. Each is built once."""

import ctypes
import functools
import re
from pathlib import Path

from dslc.calling.backends import simulator
from dslc.loading.compiling import choose_chip, compile_entry
from dslc.loading.modules import find_entry
from dslc.loading.operators import Operator, shrunk_platform
from dslc.testing.suite import Suite
from support import A2
from support.operators import load

PLANTED = Path(__file__).with_name("planted.py")
SAMPLES = Path(__file__).with_name("kit_samples.py")
_SWITCH = """
extern "C" {
int idleCore = -1;
int storesBefore = 0;
}
inline bool LeftOut()
{
    return AscendC::GetBlockIdx() == idleCore && storesBefore-- == 0;
}
"""


def planted(name):
    return load(f"{PLANTED}:{name}")


@functools.cache
def program_of(source):
    """Compiled, but not built."""
    return compile_entry(find_entry(source), choose_chip(A2))


@functools.cache
def sample(name):
    """An operator of kit_samples.py, on which `leave_out_a_store` works."""
    source = f"{SAMPLES}:{name}"
    entry, program = find_entry(source), program_of(source)
    text = program.files[f"{name}_kernel.h"]
    text = text.replace("\nnamespace ", f"{_SWITCH}\nnamespace ", 1)
    text = re.sub(r"dslc::Store\(|\b\wWriter_\.Store\(", r"if (!LeftOut()) \g<0>", text)
    changed = program._replace(files={**program.files, f"{name}_kernel.h": text})
    platform = shrunk_platform(program.chip, None, None)
    return Operator(changed, entry.reference, simulator(), platform, entry)


def leave_out_a_store(operator, core, number):
    """In the next launch, `core` does not make its store `number`, counted from 0."""
    library = ctypes.CDLL(str(operator.library))
    ctypes.c_int.in_dll(library, "idleCore").value = core
    ctypes.c_int.in_dll(library, "storesBefore").value = number


def run_row(operator, row, *, shrinking=False, **options):
    """The outcome of one case, given as to `dslc test --row`."""
    suite = Suite(operator, **options)
    return suite.run(suite.format.read_row(row), shrinking=shrinking)
