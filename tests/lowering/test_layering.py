"""Each package imports only what its place in the architecture allows."""

import ast
import importlib.util
import re
import sys
from pathlib import Path

import pytest

from support import ROOT

ALLOWED = {"dsl": [], "lowering": ["dsl"], "runtime": [], "ops": ["dsl"]}

# The parts of api/, lowest first. Each may import only those before it.
API_ORDER = [
    "errors",
    "files",
    "arrays",
    "precision",
    "calling",
    "folders",
    "profiling",
    "loading",
    "testing",
    "checking",
    "tuning",
    "export",
    "torch",
    "cli",
]


def imported_by(package):
    folder = ROOT / package
    for path in folder.rglob("*.py") if folder.is_dir() else [ROOT / f"{package}.py"]:
        home = ".".join(["dslc", *path.relative_to(ROOT).parent.parts])
        home = home.replace("dslc.api", "dslc")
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


@pytest.mark.parametrize("part", API_ORDER)
def test_no_part_of_api_imports_a_later_one(part):
    ours = {
        name.split(".")[1]
        for name in imported_by(f"api/{part}")
        if name.startswith("dslc.")
    }
    assert ours <= {*ALLOWED, *API_ORDER[: API_ORDER.index(part) + 1]}


def test_every_part_of_api_has_a_place_in_the_order():
    api = ROOT / "api"
    parts = {Path(path.relative_to(api).parts[0]).stem for path in api.rglob("*.py")}
    assert parts == {*API_ORDER, "__init__", "__main__", "pytest_plugin"}


def test_the_compiler_imports_in_one_direction():
    order = [
        "interface",
        "ir",
        "syntax",
        "check",
        "passes",
        "emit",
        "pipeline",
        "export",
    ]
    for path in (ROOT / "lowering").rglob("*.py"):
        own = path.relative_to(ROOT / "lowering").parts[0].removesuffix(".py")
        later = order[order.index(own) + 1 :] if own in order else order[2:]
        later += ["check", "passes"] if own == "emit" else []
        text = path.read_text("utf-8")
        dots = r"\." * len(path.relative_to(ROOT / "lowering").parts)
        assert not set(re.findall(rf"from {dots}(\w+)", text)) & set(later), path
