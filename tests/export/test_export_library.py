"""The whole library is exported, with the text that was tested and a working example.

With DSLC_EXPORT_ALL=1, every example also runs on the 950.
"""

import ast
import json
import os
import posixpath
import re

import pytest
from export_support import build, exported, keys_of_each_build, run, texts, tokens

from dslc.dsl.decorators import Routine
from dslc.loading.modules import find_entry, library_names
from support import A2, A950
from support.operators import load

ON_950 = library_names() if os.environ.get("DSLC_EXPORT_ALL") else ["real", "ccopy"]
ARCH_FOLDERS = {A2: "arch22", A950: "arch35"}


def assert_holds_what_was_tested(files, folder, program):
    wanted = [
        f"{program.stem}_{part}.h" for part in ("kernel", "tiling", "tiling_data")
    ]
    for name in wanted:  # which grows, by what they include
        assert tokens(files[f"{folder}/{name}"]) == tokens(program.files[name]), name
        included = re.findall(r'#include "(dslc_\w+\.h)"', program.files[name])
        wanted += set(included) - set(wanted)


def assert_well_formed(files):
    for path, text in files.items():
        assert not re.search(r"{{ \w+|{% ", text), path
        if path.endswith(".py"):
            ast.parse(text)
        if path.endswith(".json"):
            json.loads(text)
        links = r"\]\((.*?)\)" if path.endswith(".md") else r'#include "(\.\./.*)"'
        for link in re.findall(links, re.sub(r"(?s)```.*?```", "", text)):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
            assert target in files, f"{path} names {link}"


def assert_each_build_has_only_its_keys(root, program):
    """Besides those of its dtypes, a build has the key that runs nothing."""
    every = {kernel.key for kernel in program.kernels}
    for number, keys in enumerate(keys_of_each_build(root, program)):
        assert keys & every == {k.key for k in program.kernels if k.signature == number}
        assert len(keys - every) == 1


def assert_example_passes(example, name, soc):
    done = run(build(example, "--with", name, "--soc", soc))
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\[0\] = .*: passed\n$", done.stdout, re.DOTALL)


@pytest.mark.parametrize(
    ("name", "soc"),
    [*((name, A2) for name in library_names()), *((name, A950) for name in ON_950)],
)
def test_every_layout_of(name, soc):
    is_routine = isinstance(find_entry(name), Routine)
    examples = {}  # two layouts often have the same
    for kind in ["ops-blas"] if is_routine else ["ops-math", "custom-op"]:
        root = exported(name, kind, "--soc", soc)
        kernels = root / "op_kernel"
        if is_routine:
            (kernels,) = root.glob(f"blas/*/{ARCH_FOLDERS[soc]}")
        files, program = texts(root), load(name, soc).program
        assert_holds_what_was_tested(files, kernels.relative_to(root), program)
        assert_well_formed(files)
        if not is_routine:
            assert_each_build_has_only_its_keys(root, program)
        (example,) = root.glob("examples/*.cpp")
        examples[tuple(tokens(example.read_text("utf-8")))] = example
    for example in examples.values():
        assert_example_passes(example, name, soc)


def test_an_example_fails_if_the_operator_is_wrong(tmp_path):
    example = exported("real", "ops-math", "--soc", A2) / "examples/test_aclnn_real.cpp"
    source = find_entry("real").body.__code__.co_filename
    with open(source, encoding="utf-8") as file:
        (tmp_path / "real.py").write_text(file.read().replace("dl.EVEN", "dl.ODD"))
    done = run(build(example, "--with", tmp_path / "real.py"))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Real: FAILED")
