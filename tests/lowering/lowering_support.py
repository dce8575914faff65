"""Compiles source text for the compiler's tests."""

import textwrap
from pathlib import Path

import pytest

import dslc
from dslc.loading.compiling import compile_entry
from dslc.loading.modules import find_entry
from dslc.lowering.chips import find_chip
from support import A2
from support.operators import write

HERE = Path(__file__).parent
PRELUDE = """\
import math
from typing import TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.float32)
f32 = dl.float32


"""
UNARY = "x: dl.In[f32], y: dl.Out[f32]"


def operator(body, parameters=UNARY, decorator='operator("Op")'):
    """The text of a function `op`."""
    lines = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"@dl.{decorator}\ndef op({parameters}) -> None:\n{lines}\n"


def save(folder, text):
    return write(folder / "op.py", PRELUDE + textwrap.dedent(text))


def compile_file(source, soc=A2, ub_bytes=None):
    return compile_entry(find_entry(str(source)), find_chip(soc), ub_bytes)


def load_text(folder, text, soc=A2, **options):
    return dslc.load(save(folder, text), soc=soc, backend="sim", **options)


def refusal(folder, text, **options):
    with pytest.raises(dslc.CompileError) as caught:
        compile_file(save(folder, text), **options)
    return caught.value


def sample(name):
    return f"{HERE / 'lowering_samples.py'}:{name}"
