"""Turns an exception in an author's own Python into a diagnostic."""

import itertools
import linecache
from types import TracebackType

from dslc.lowering.diagnostics import Code, CompileError, Span, error, suggest
from dslc.lowering.syntax.source import place_name

# Starts the name of every module that is loaded by path.
PACKAGE_PREFIX = "_dslc_load_"


def python_failure(
    failure: BaseException, preface: str, advice: str, called: object = None
) -> CompileError:
    """The diagnostic for `failure`, at the innermost of the author's lines.

    Those are in the files loaded by path, and in the module of the function `called`.
    """
    innermost, step = None, failure.__traceback__
    while step is not None:
        module = step.tb_frame.f_globals
        is_loaded = str(module.get("__name__")).startswith(PACKAGE_PREFIX)
        if is_loaded or module is getattr(called, "__globals__", None):
            innermost = step
        step = step.tb_next
    code = Code.MODULE_FAILED
    message = f"{preface}{type(failure).__name__}: {failure}".removesuffix(": ")
    if innermost and isinstance(failure, NameError | AttributeError) and failure.name:
        frame = innermost.tb_frame
        known = (
            [*frame.f_globals, *frame.f_locals, *frame.f_builtins]
            if isinstance(failure, NameError)
            else dir(failure.obj)
        )
        code, advice = Code.UNKNOWN_NAME, suggest(failure.name, known, advice)
    return error(code, _span(innermost) if innermost else None, message, advice)


def _span(step: TracebackType) -> Span:
    code = step.tb_frame.f_code
    positions = itertools.islice(code.co_positions(), step.tb_lasti // 2, None)
    line, last_line, start, end = next(positions)
    line = line or step.tb_lineno
    text = linecache.getline(code.co_filename, line).rstrip("\n")
    data = text.encode(errors="replace")  # Python counts columns in UTF-8 bytes
    before = data[: start or 0].decode(errors="replace")
    marked = data[start : end if last_line == line else None].decode(errors="replace")
    return Span(place_name(code.co_filename), line, len(before) + 1, len(marked), text)
