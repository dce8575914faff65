"""Snapshots of generated code, so that a change to it is read in review."""

import pytest
from lowering_support import compile_file, sample

from support import A2, A950


@pytest.mark.parametrize(
    ("name", "source", "soc"),
    [
        ("real_a2", "real", A2),
        ("ccopy_950", "ccopy", A950),
        ("normalise_a2", sample("normalise"), A2),
    ],
    ids=["real_a2", "ccopy_950", "normalise_a2"],
)
def test_generated_code(golden, name, source, soc):
    files = compile_file(source, soc).files
    own = {name: text for name, text in files.items() if not name.startswith("dslc_")}
    golden(f"{name}.txt", "".join(f"==> {k}\n{text}\n" for k, text in own.items()))


def test_staged_form(golden):
    golden("blend_staged.txt", compile_file(sample("blend")).staged())
