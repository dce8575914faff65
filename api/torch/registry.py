"""`register`: an operator's schema, and its kernels for real and for fake tensors."""

import math
from typing import Any

import torch

from dslc.lowering.parameters import Parameter
from dslc.lowering.program import Program

from ..errors import ArgumentError
from ..loading.operators import Operator
from .kernels import Kernels

_SCALAR_TYPES = {"bool": "bool", "int": "SymInt", "float": "float", "complex": "Scalar"}


def register(operator: Operator, *, name: str | None = None) -> Any:
    """Defines `torch.ops.dslc.<name>` for what `dslc.load` returned, and returns it.

    `name` is the operator's function's by default. A second registration under one name
    replaces the first.
    """
    if not isinstance(operator, Operator):
        raise ArgumentError(f"register takes what dslc.load returns, not {operator!r}")
    name = operator.name if name is None else name
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise ArgumentError(f"{name!r} cannot name a PyTorch operator: pass name=")
    if name in dir(type(torch.ops.dslc)) or name in ("name", "_dir"):
        raise ArgumentError(f"torch.ops.dslc keeps `{name}` for itself: pass name=")
    schema, kernels = _Schema(operator.program), Kernels(operator)
    defined = torch.library.custom_op(
        f"dslc::{name}",
        lambda *given, **named: kernels.run(schema.by_name(given, named)),
        mutates_args=schema.mutated,
        schema=schema.text,
    )
    defined.register_fake(
        lambda *given, **named: kernels.fake(schema.by_name(given, named))
    )
    return getattr(torch.ops.dslc, name)


class _Schema:
    """The call of `Operator`, without `out=` and without dl.GraphOnly attributes."""

    def __init__(self, program: Program) -> None:
        is_routine = program.kind == "routine"
        self._positional = [
            p for p in program.parameters if is_routine or p.role in ("in", "inout")
        ]
        keywords = [
            p
            for p in program.parameters
            if not (is_routine or p.is_tensor or p.graph_only)
        ]
        self._names = {_spelt(p): p.name for p in keywords}
        self.mutated = [_spelt(p) for p in self._positional if _is_mutated(p)]
        named = [_declaration(p, 0, with_default=True) for p in keywords]
        if _outputs_may_vary(program):
            named.append("ScalarType? dtype=None")
        listed = [_declaration(p, i) for i, p in enumerate(self._positional)]
        if named:
            listed += ["*", *named]
        outputs = sum(p.role == "out" for p in program.parameters if not is_routine)
        results = "Tensor" if outputs == 1 else f"({', '.join(['Tensor'] * outputs)})"
        self.text = f"({', '.join(listed)}) -> {results}"

    def by_name(self, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """The arguments under the author's names. None stands for a default."""
        found = {p.name: v for p, v in zip(self._positional, given, strict=True)}
        keywords = {self._names.get(key, key): value for key, value in named.items()}
        return found | {key: v for key, v in keywords.items() if v is not None}


def _spelt(parameter: Parameter) -> str:
    """PyTorch's schemas are ASCII."""
    return parameter.name if parameter.name.isascii() else parameter.cpp_name


def _is_mutated(parameter: Parameter) -> bool:
    return parameter.role in ("out", "inout")


def _declaration(parameter: Parameter, place: int, with_default: bool = False) -> str:
    name, default = _spelt(parameter), parameter.default
    if parameter.kind is None:
        alias = f"(a{place}!)" if _is_mutated(parameter) else ""
        return f"Tensor{alias} {name}"
    kind = _SCALAR_TYPES[parameter.kind]
    if default is None or not with_default:
        return f"{kind} {name}"
    if isinstance(default, float) and not math.isfinite(default):
        return f"{kind}? {name}=None"  # a schema has no literal for it
    return f"{kind} {name}={default!r}"


def _outputs_may_vary(program: Program) -> bool:
    """Whether the inputs' dtypes leave those of the outputs open."""
    if any(parameter.name == "dtype" for parameter in program.parameters):
        return False
    inputs = {
        tuple(d for p, d in zip(program.tensors, row, strict=True) if p.role != "out")
        for row in program.signatures
    }
    return len(inputs) < len(program.signatures)
