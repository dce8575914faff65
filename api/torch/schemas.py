"""An operator's parameters, as PyTorch spells them."""

import json
import math
from collections.abc import Callable
from typing import Any

from dslc.lowering.parameters import Attribute, AttributeValue, Parameter, Tensor
from dslc.lowering.program import Program


class Schema:
    """The call of `Operator`, without `out=` and without dl.GraphOnly attributes."""

    def __init__(self, program: Program) -> None:
        is_routine = program.kind == "routine"
        self.positional = [
            p for p in program.parameters if is_routine or p.role in ("in", "inout")
        ]
        keywords = [p for p in program.attributes if not (is_routine or p.graph_only)]
        self._names = {_spelt(p): p.name for p in keywords}
        self.mutated = [_spelt(p) for p in self.positional if _is_mutated(p)]
        named = [_keyword(p) for p in keywords]
        if _outputs_may_vary(program):
            named.append("ScalarType? dtype=None")
        listed = []
        for place, parameter in enumerate(self.positional):
            may_be_left_out = all(p.optional for p in self.positional[place:])
            default = "=None" if may_be_left_out else ""
            listed.append(f"{_type(parameter, place)} {_spelt(parameter)}{default}")
        if named:
            listed += ["*", *named]
        outputs = [
            "Tensor[]" if p.is_list else "Tensor"
            for p in program.tensors
            if p.role == "out" and not is_routine
        ]
        results = outputs[0] if len(outputs) == 1 else f"({', '.join(outputs)})"
        self.text = f"({', '.join(listed)}) -> {results}"

    def by_name(self, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        """The arguments under the author's names. PyTorch leaves out defaults, and
        None stands for one too."""
        found = {p.name: v for p, v in zip(self.positional, given, strict=False)}
        keywords = {self._names.get(key, key): value for key, value in named.items()}
        return found | {key: v for key, v in keywords.items() if v is not None}

    def taking_names(self, defined: Any) -> Callable[..., Any]:
        """The registered operator, as a function of the author's names."""
        spellings = {own: spelt for spelt, own in self._names.items()}
        spellings |= {p.name: _spelt(p) for p in self.positional}
        return lambda **named: defined(**{spellings[k]: v for k, v in named.items()})


def _spelt(parameter: Parameter) -> str:
    """PyTorch's schemas are ASCII."""
    return parameter.name if parameter.name.isascii() else parameter.cpp_name


def _is_mutated(parameter: Parameter) -> bool:
    return parameter.role in ("out", "inout")


def _type(parameter: Parameter, place: int = 0) -> str:
    if not isinstance(parameter, Tensor):
        text = parameter.type.torch
    elif parameter.on_host:
        text = parameter.on_host.torch
    elif parameter.is_scalar:
        text = "Scalar"
    else:
        alias = f"(a{place}!)" if _is_mutated(parameter) else ""
        text = f"Tensor{alias}{'[]' if parameter.is_list else ''}"
    return f"{text}?" if parameter.optional else text


def _keyword(parameter: Attribute) -> str:
    kind, name = _type(parameter), _spelt(parameter)
    if parameter.is_required:
        return f"{kind} {name}"
    default = _literal(parameter.default)
    return f"{kind}? {name}=None" if default is None else f"{kind} {name}={default}"


def _literal(value: AttributeValue) -> str | None:
    """A schema has none for infinities, NaN and text beyond printable ASCII."""
    if isinstance(value, tuple):
        items = [_literal(item) for item in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, str):
        return json.dumps(value) if value.isascii() and value.isprintable() else None
    is_beyond = isinstance(value, float) and not math.isfinite(value)
    return None if is_beyond else repr(value)


def _outputs_may_vary(program: Program) -> bool:
    """Whether the tensors that every call has leave the outputs' dtypes open."""
    if any(parameter.name == "dtype" for parameter in program.parameters):
        return False
    choices: dict[object, set[object]] = {}
    for row in program.signatures:
        dtypes = dict(zip(program.tensors, row, strict=True))
        inputs = tuple(
            dtype
            for p, dtype in dtypes.items()
            if p.role != "out" and not (p.optional or p.is_scalar or p.on_host)
        )
        outputs = tuple(dtype for p, dtype in dtypes.items() if p.role == "out")
        choices.setdefault(inputs, set()).add(outputs)
    return any(len(outputs) > 1 for outputs in choices.values())
