"""Each package imports only what its place in the architecture allows."""

import ast
import importlib.util
import sys

import pytest

from support import ROOT

ALLOWED = {"dsl": [], "lowering": ["dsl"], "runtime": [], "ops": ["dsl"]}


def imported_by(package):
    for path in (ROOT / package).rglob("*.py"):
        home = ".".join(["dslc", *path.relative_to(ROOT).parent.parts])
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), home
                )
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", ALLOWED)
def test_imports(package):
    ours = {
        name.split(".")[1] for name in imported_by(package) if name.startswith("dslc.")
    }
    assert ours <= {package, *ALLOWED[package]}


def test_the_words_need_only_the_standard_library():
    tops = {name.split(".")[0] for name in imported_by("dsl")}
    assert tops <= {"dslc", *sys.stdlib_module_names}
