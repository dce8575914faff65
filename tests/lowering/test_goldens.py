"""Snapshots of generated code, so that a change to it is read in review."""

import re

import pytest
from lowering_support import compile_file, operator, sample, save

from support import A2, A950


@pytest.mark.parametrize(
    ("name", "source", "soc"),
    [
        ("real_a2", "real", A2),
        ("ccopy_950", "ccopy", A950),
        ("normalise_a2", sample("normalise"), A2),
        ("add_a2", "add", A2),
        ("gelu_950", "gelu", A950),
    ],
    ids=["real_a2", "ccopy_950", "normalise_a2", "add_a2", "gelu_950"],
)
def test_generated_code(golden, name, source, soc):
    files = compile_file(source, soc).files
    own = {name: text for name, text in files.items() if not name.startswith("dslc_")}
    golden(f"{name}.txt", "".join(f"==> {k}\n{text}\n" for k, text in own.items()))


def test_staged_form(golden):
    golden("blend_staged.txt", compile_file(sample("blend")).staged())


def test_add_has_few_lines_of_its_own(soc):
    files = compile_file("add", soc).files
    own = (text for name, text in files.items() if not name.startswith("dslc_"))
    assert sum(text.count("\n") for text in own) <= 700


def test_a_function_becomes_a_method():
    assert "inline void Erfc(" in compile_file("gelu").files["gelu_kernel.h"]


@pytest.mark.parametrize(
    ("formula", "operands"),
    [
        ("x * GAIN", ["4.0f /* GAIN */"]),
        ("x / GAIN", ["0.25f /* 1 / GAIN */"]),
        ("x - GAIN", ["-4.0f /* -GAIN */"]),
        ("x * COUNT + GAIN", ["3.0f /* COUNT */", "4.0f /* GAIN */"]),
        ("x * (GAIN + 1)", ["5.0f"]),
        ("x * GAIN + BIAS", ["4.0f"]),
        ("x * GAIN + 4", ["4.0f"]),
    ],
)
def test_a_constant_shows_its_own_name_and_no_other(tmp_path, formula, operands):
    text = "GAIN = BIAS = 4.0\nCOUNT = 3\n" + operator(f"y.assign({formula})")
    kernel = compile_file(save(tmp_path, text)).files["op_kernel.h"]
    found = re.findall(r"AscendC::(?:Muls|Adds)\(\w+, \w+, ([^,]+),", kernel)
    assert list(dict.fromkeys(found)) == operands
