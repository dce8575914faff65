"""The whole library is exported, with the text that was tested and a working example.

With DSLC_EXPORT_ALL=1, every example also runs on the 950.
"""

import ast
import functools
import json
import os
import posixpath
import re

import pytest
from export_support import (
    build,
    check_syntax,
    exported,
    keys_of_each_build,
    run,
    texts,
    tokens,
)

from dslc.dsl.decorators import Routine
from dslc.loading.modules import find_entry, library_names
from support import A2, A950, ROOT
from support.operators import load, write

NAMES = library_names()
ON_950 = NAMES if os.environ.get("DSLC_EXPORT_ALL") else ["real", "ccopy"]
# The examples of a group make one program, which saves most of the compiler's time.
GROUPS = [*((NAMES[start::4], A2) for start in range(4)), (ON_950, A950)]
EXAMPLES = """
#include <cstdlib>
{includes}
{examples}
int main(int, char** argv)
{{
    int (*const mains[])() = {{{mains}}};
    return mains[std::atoi(argv[1])]();
}}
"""


def kinds_of(name):
    """ops-nn differs from ops-math in its tests and its CMake alone."""
    if isinstance(find_entry(name), Routine):
        return ["ops-blas"]
    return ["ops-nn" if NAMES.index(name) % 3 == 1 else "ops-math", "custom-op"]


@functools.cache
def support_code():
    headers = [
        *ROOT.glob("lowering/support/*.h"),
        *ROOT.glob("lowering/export/templates/*.h"),
    ]
    return "".join("".join(tokens(path.read_text("utf-8"))) for path in headers)


def assert_holds_what_was_tested(files, program):
    """Each generated file whole, and of the support code nothing that dslc lacks."""

    def own_code(text):
        return tokens(re.search(r"(?ms)^namespace \w+_op {(.*)", text)[1])

    for part in ("kernel", "tiling", "tiling_data"):
        (text,) = (
            text
            for path, text in files.items()
            if path.endswith(f"_{part}.h") and not path.startswith("test")
        )
        assert own_code(text) == own_code(program.files[f"{program.stem}_{part}.h"])
    blocks = r"(?ms)^namespace \w+::dslc {(.*?)^} // namespace"
    copied = "".join(re.findall(blocks, "".join(files.values())))
    assert "struct Split" in copied
    separated = re.sub(r"(?m)^(#.*|\w+:)$", r";\1;", copied)
    for piece in re.split("[{};]", "".join(tokens(separated))):
        parts = piece.split(",") if re.fullmatch(r"(\w+=\d+,?)+", piece) else [piece]
        assert all(part in support_code() for part in parts), piece


def assert_well_formed(files):
    for path, text in files.items():
        assert not re.search(r"{{ \w+|{% |dslc_\w+\.h", text), path
        if path.endswith(".py"):
            ast.parse(text)
        if path.endswith(".json"):
            json.loads(text)
        links = r"\]\(<?(.*?)>?\)" if path.endswith(".md") else r'#include "(\.\./.*)"'
        for link in re.findall(links, re.sub(r"(?s)```.*?```", "", text)):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
            assert target in files, f"{path} names {link}"


def assert_cites_its_own_files(files):
    sources = {posixpath.basename(p): t for p, t in files.items() if "source/" in p}
    cited = re.findall(r"(\w+\.py):(\d+)", "".join(files.values()))
    assert cited
    for name, line in cited:
        assert sources[name].splitlines()[int(line) - 1].strip(), (name, line)


def assert_each_build_has_only_its_keys(root, program):
    """Besides those of its dtypes, a build has the key that runs nothing."""
    every = {kernel.key for kernel in program.kernels}
    for number, keys in enumerate(keys_of_each_build(root, program)):
        assert keys & every == {k.key for k in program.kernels if k.signature == number}
        assert len(keys - every) == 1


def assert_examples_pass(examples, names, soc, folder):
    include = re.compile(r"^#include .*", re.MULTILINE)
    source = EXAMPLES.format(
        includes="\n".join(include.findall("".join(examples))),
        examples="\n".join(
            f"namespace example{number} {{\n{include.sub('', text)}}}"
            for number, text in enumerate(examples)
        ),
        mains=", ".join(f"example{number}::main" for number in range(len(examples))),
    )
    operators = (word for name in names for word in ("--with", name))
    program = build(write(folder / "examples.cpp", source), *operators, "--soc", soc)
    for number in range(len(examples)):
        done = run(program, number)
        assert done.returncode == 0, done.stdout + done.stderr
        assert re.search(r"\[0\] = .*: passed\n$", done.stdout, re.DOTALL)


@pytest.mark.parametrize(
    ("names", "soc"), GROUPS, ids=[f"{names[0]}...-{soc}" for names, soc in GROUPS]
)
def test_every_layout_of(names, soc, tmp_path):
    examples, headers = {}, []
    for name in names:
        program = load(name, soc).program
        for kind in kinds_of(name):
            root = exported(name, kind, "--soc", soc)
            files = texts(root)
            assert_holds_what_was_tested(files, program)
            assert_well_formed(files)
            assert_cites_its_own_files(files)
            (example,) = root.glob("examples/*.cpp")
            text = example.read_text("utf-8")
            examples[tuple(tokens(text))] = text  # two layouts often have the same
        if kind != "ops-blas":
            assert_each_build_has_only_its_keys(root, program)
        headers += [*root.glob("**/*_kernel.h"), *root.glob("**/*_tiling.h")]
    # Each has all the support code that it uses, and none of it meets another's.
    check_syntax(headers, soc)
    assert_examples_pass(list(examples.values()), names, soc, tmp_path)


def test_an_example_fails_if_the_operator_is_wrong(tmp_path):
    example = exported("real", "ops-math", "--soc", A2) / "examples/test_aclnn_real.cpp"
    source = find_entry("real").body.__code__.co_filename
    with open(source, encoding="utf-8") as file:
        (tmp_path / "real.py").write_text(file.read().replace("dl.EVEN", "dl.ODD"))
    done = run(build(example, "--with", tmp_path / "real.py"))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Real: FAILED")
