"""Gives a registered operator the gradient that `backward=` computes."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from dslc.lowering.diagnostics import suggest
from dslc.lowering.parameters import Parameter, Tensor
from dslc.lowering.program import Program

from ..errors import ArgumentError
from ..loading.operators import Operator
from .schemas import Schema


class Gradient:
    """`backward` takes the outputs' gradients, then by name what it needs of the call.

    It gives a gradient for each input that can have one.
    """

    def __init__(self, program: Program, backward: Any) -> None:
        self._program, self._schema = program, Schema(program)
        if self._schema.mutated:
            raise ArgumentError(
                f"{program.name} updates `{self._schema.mutated[0]}` in place, and "
                "PyTorch takes no gradient of such an operator"
            )
        self._outputs = [p.name for p in program.tensors if p.role == "out"]
        self._inputs = [
            p.name for p in self._schema.positional if _has_gradient(program, p)
        ]
        listed, count = _parameters(backward), len(self._outputs)
        if len(listed) < count:
            raise ArgumentError(
                "backward must first take a gradient for each output: "
                + ", ".join(self._outputs)
            )
        self._gradients = list(listed)[:count]
        known = [p.name for p in program.parameters]
        for name, is_required in list(listed.items())[count:]:
            if is_required and name not in known:
                advice = suggest(name, known, f"it has {', '.join(known)}")
                raise ArgumentError(
                    f"backward takes `{name}`, which is no parameter of "
                    f"{program.name}; {advice}"
                )
        self._wanted = [name for name in list(listed)[count:] if name in known]

    def attach(self, defined: Any, backward: Callable[..., Any]) -> None:
        """`backward` takes all of its arguments by name."""

        def differentiate(ctx: Any, *gradients: Any) -> Any:
            saved = iter(ctx.saved_tensors)
            leaves = [
                next(saved) if each is torch.Tensor else each for each in ctx.rest
            ]
            named = tree_unflatten(leaves, ctx.layout)
            named |= zip(self._gradients, gradients, strict=True)
            return self._by_position(backward(**named), ctx.needs_input_grad)

        defined.register_autograd(differentiate, setup_context=self._save)

    def _save(
        self, ctx: Any, inputs: Any, output: Any, keyword_only_inputs: Any = None
    ) -> None:
        call = {p.name: p.default for p in self._program.attributes}
        call |= self._schema.by_name(inputs, keyword_only_inputs or {})
        outputs = output if isinstance(output, tuple) else (output,)
        call |= zip(self._outputs, outputs, strict=True)
        leaves, ctx.layout = tree_flatten({name: call[name] for name in self._wanted})
        ctx.save_for_backward(*filter(torch.is_tensor, leaves))
        ctx.rest = [torch.Tensor if torch.is_tensor(each) else each for each in leaves]

    def _by_position(self, returned: Any, needed: Sequence[Any]) -> tuple[Any, ...]:
        found = returned if isinstance(returned, tuple) else (returned,)
        if len(found) != len(self._inputs):
            raise ArgumentError(
                f"{self._program.name}: backward gave {len(found)} gradients, and must "
                f"give one for each of ({', '.join(self._inputs)})"
            )
        named = dict(zip(self._inputs, found, strict=True))

        def of(parameter: Parameter, need: Any) -> Any:
            gradient = named.get(parameter.name)
            if isinstance(need, list) and gradient is None:
                return [None] * len(need)
            return gradient if need else None

        return tuple(map(of, self._schema.positional, needed))


def _has_gradient(program: Program, parameter: Parameter) -> bool:
    assert isinstance(parameter, Tensor)
    column = program.tensors.index(parameter)
    kinds = {row[column].category for row in program.signatures}
    is_plain = parameter.is_scalar or parameter.on_host
    return not is_plain and bool(kinds & {"float", "complex"})


def _parameters(backward: Any) -> dict[str, bool]:
    """Their names, and whether each is required."""
    if isinstance(backward, Operator):
        program = backward.program
        inputs = {p.name: not p.optional for p in program.tensors if p.role != "out"}
        attributes = (p for p in program.attributes if not p.graph_only)
        return inputs | {p.name: p.is_required for p in attributes}
    try:
        listed = inspect.signature(backward).parameters.values()
    except (TypeError, ValueError):
        message = f"backward must be a function or an operator, not {backward!r}"
        raise ArgumentError(message) from None
    if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in listed):
        raise ArgumentError("backward must name its parameters, as in (dy, y, dim)")
    return {p.name: p.default is p.empty for p in listed}
