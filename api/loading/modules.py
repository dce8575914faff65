"""Runs an operator's file, and finds the operator in it.

Each load has a private package of its own that mirrors the file's folders. Relative
imports therefore need no `__init__.py` and no change to `sys.path`, and a later load
reads every file afresh.
"""

import builtins
import codecs
import importlib
import itertools
import linecache
import os
import re
import sys
import tokenize
import types
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import dslc.ops
from dslc.dsl.decorators import Entry
from dslc.lowering.diagnostics import Code, CompileError, Span, error, suggest

from ..errors import ArgumentError
from .tracebacks import PACKAGE_PREFIX, python_failure

_SLOW_IMPORTS = ("numpy", "ml_dtypes")
_LIBRARY = Path(dslc.ops.__file__).parent
_load_numbers = itertools.count()

Source = str | os.PathLike[str] | Entry


def library_names() -> list[str]:
    """The operators that come with dslc."""
    return sorted(path.stem for path in _LIBRARY.glob("[!_]*.py"))


def find_entry(source: Source, *, compiling_only: bool = False) -> Entry:
    """The operator or routine of `FILE.py`, `FILE.py:function` or a library name.

    With `compiling_only`, the file's `import numpy` waits until it is needed.
    """
    if isinstance(source, Entry):
        return source
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(
            "give a function with @dl.operator or @dl.routine, a path or a library "
            f"name, not {source!r}"
        )
    path, wanted = _locate(os.fspath(source))
    module = _run(path, compiling_only)
    entries = {k: v for k, v in vars(module).items() if isinstance(v, Entry)}
    if wanted is not None:
        if wanted in entries:
            return entries[wanted]
        choices = suggest(wanted, entries, f"it has: {', '.join(entries) or 'none'}")
        message = f"{path} has no operator or routine `{wanted}`"
        raise error(Code.NO_ENTRY, None, message, choices)
    own = {k: v for k, v in entries.items() if v.body.__globals__ is vars(module)}
    if len(set(own.values())) == 1:
        return next(iter(own.values()))
    if path.stem in own:
        return own[path.stem]
    if own:
        message = f"{path} defines several operators: {', '.join(own)}"
        raise error(Code.NO_ENTRY, None, message, f"name one: {path}:{min(own)}")
    message = f"{path} defines no operator or routine"
    advice = 'mark a function with @dl.operator("Name") or @dl.routine("aclblasName")'
    raise error(Code.NO_ENTRY, None, message, advice)


def find_function(source: str) -> Callable[..., Any]:
    """The function of `FILE.py:function`."""
    path, wanted = _locate(source)
    names = vars(_run(path, compiling_only=False))
    functions = [k for k, v in names.items() if callable(v) and not k.startswith("__")]
    if wanted not in functions:
        lacks = f"has no function `{wanted}`" if wanted else "needs a function's name"
        choices = f"write {path}:NAME; it has: {', '.join(functions) or 'none'}"
        advice = suggest(wanted or "", functions, choices)
        raise error(Code.NO_ENTRY, None, f"{path} {lacks}", advice)
    function: Callable[..., Any] = names[wanted]
    return function


def _locate(source: str) -> tuple[Path, str | None]:
    file, colon, function = source.rpartition(":")
    if not (colon and function.isidentifier()) or os.path.isfile(source):
        file, function = source, ""
    names = library_names()
    if file in names:
        return _LIBRARY / f"{file}.py", function or None
    path = Path(file)
    if os.path.isfile(path):
        return path, function or None
    if os.path.isdir(path):
        message, advice = f"{path} is a folder", "name an operator's .py file"
        advice += "; `dslc check` takes a folder" * (path / "op_host").is_dir()
    elif file.isidentifier():
        message = f"`{file}` is neither a file nor an operator of the library"
        advice = suggest(file, names, f"the library has: {', '.join(names)}")
    else:
        message = f"cannot read {path}: no such file"
        nearby = [str(other) for other in path.parent.glob("*.py")]
        advice = suggest(str(path), [*nearby, *names], "check the path")
    raise error(Code.UNREADABLE, None, message, advice)


def _run(path: Path, compiling_only: bool) -> types.ModuleType:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    path = Path(os.path.abspath(path))
    root = f"{PACKAGE_PREFIX}{next(_load_numbers)}"
    package = ""
    for folder in reversed(path.parents):
        package = f"{package}.{_dotless(folder.name)}" if package else root
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = module_from_spec(spec)
    if compiling_only:
        vars(sys.modules[root])["__builtins__"] = _deferring_builtins()
    spec = _spec(f"{package}.{_dotless(path.stem)}", str(path))
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        _Loader(spec.name, str(path)).exec_module(module)
    except (Exception, SystemExit) as failure:
        for name in [name for name in sys.modules if name.partition(".")[0] == root]:
            del sys.modules[name]
        if isinstance(failure, CompileError):
            raise failure from None
        raise _module_failure(failure, package) from None
    return module


def _module_failure(failure: BaseException, package: str) -> CompileError:
    advice = "the file runs as ordinary Python before its operators are compiled"
    if isinstance(failure, ModuleNotFoundError) and PACKAGE_PREFIX not in str(
        failure.name
    ):
        advice = f"install it; a file beside this one is `from .{failure.name} import`"
    if isinstance(failure, ImportError):  # spell private packages as the author does
        for depth in range(package.count(".") + 1):
            ancestor = package.rsplit(".", depth)[0]
            spelling = "." * (depth + 1)
            text = str(failure).replace(f"'{ancestor}.", f"'{spelling}")
            failure.msg = text.replace(f"'{ancestor}'", f"'{spelling}'")
    return python_failure(failure, "", advice)


def _dotless(name: str) -> str:
    return name.replace(".", "_")


def _spec(name: str, path: str) -> ModuleSpec:
    spec = spec_from_file_location(name, path, loader=_Loader(name, path))
    assert spec is not None
    return spec


class _Loader(SourceFileLoader):
    """Uses no .pyc, which can miss an edit made within the same second."""

    def get_code(self, fullname: str) -> types.CodeType:
        text = _read(self.path)
        # The compiler reads the text from here, so it parses exactly what has run.
        lines = [f"{line}\n" for line in text.split("\n")]
        status = os.stat(self.path)
        linecache.cache[self.path] = (status.st_size, status.st_mtime, lines, self.path)
        try:
            return compile(text, self.path, "exec", dont_inherit=True)
        except SyntaxError as failure:
            raise _syntax_error(failure, self.path, lines) from None
        except (RecursionError, MemoryError):
            message = f"{self.path} nests too deeply for Python"
            raise error(Code.TOO_LARGE, None, message, "split it up") from None

    def exec_module(self, module: types.ModuleType) -> None:
        root = vars(sys.modules[self.name.partition(".")[0]])
        vars(module)["__builtins__"] = root.get("__builtins__", vars(builtins))
        super().exec_module(module)


class _Finder:
    """Gives the files that an operator's file imports our loader too."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith(PACKAGE_PREFIX):
            return None
        for folder in path or ():  # a finder remembers its folder's listing
            sys.path_importer_cache.pop(folder, None)
        spec = PathFinder.find_spec(name, path)
        if spec is not None and isinstance(spec.loader, SourceFileLoader):
            return _spec(name, spec.loader.path)
        return spec


_FINDER = _Finder()


def _read(path: str) -> str:
    try:
        data = Path(path).read_bytes()
    except OSError as failure:
        message = f"cannot read {path}: {failure.strerror}"
        raise error(Code.UNREADABLE, None, message, "check its permissions") from None
    if b"\0" in data:
        message = f"{path} holds zero bytes: it is UTF-16, or not text"
        raise error(Code.UNREADABLE, None, message, "save it as UTF-8")
    try:
        # Only ASCII is looked at, so that the coding line may be in its own encoding.
        head = re.sub(rb"[\x80-\xff]", b"?", data.removeprefix(codecs.BOM_UTF8))
        encoding, _ = tokenize.detect_encoding(iter(head.splitlines(True)).__next__)
        text = data.decode("utf-8" if data.startswith(codecs.BOM_UTF8) else encoding)
        return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    except (SyntaxError, UnicodeError, LookupError) as failure:
        advice = "save it as UTF-8, or name its encoding on line 1: # coding: gbk"
        message = f"cannot decode {path}: {getattr(failure, 'msg', failure)}"
        raise error(Code.UNREADABLE, None, message, advice) from None


def _syntax_error(failure: SyntaxError, path: str, lines: list[str]) -> CompileError:
    line = min(max(failure.lineno or 1, 1), len(lines))
    column = max(failure.offset or 1, 1)
    end = failure.end_offset if failure.end_lineno == line else None
    span = Span(path, line, column, max((end or 0) - column, 1), lines[line - 1][:-1])
    return error(Code.SYNTAX, span, failure.msg, "the file must be valid Python")


def _deferring_builtins() -> dict[str, Any]:
    """Builtins under which a plain `import numpy` is put off until its first use."""
    deferred: list[str] = []

    class Deferred(types.ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            for name in deferred:  # importing ml_dtypes teaches NumPy new dtypes
                importlib.import_module(name)
            return getattr(sys.modules[self.__name__], attribute)

    def deferring_import(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> types.ModuleType:
        if name in _SLOW_IMPORTS and not level and name not in sys.modules:
            deferred.append(name)
            return Deferred(name)
        return builtins.__import__(name, globals, locals, fromlist, level)

    return {**vars(builtins), "__import__": deferring_import}
