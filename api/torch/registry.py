"""`register`: makes an operator one of PyTorch's, for real and for fake tensors."""

from typing import Any

import torch

from dslc.dsl.decorators import Entry

from ..errors import ArgumentError
from ..loading.operators import Operator, operator_of
from .gradients import Gradient
from .kernels import Kernels
from .schemas import Schema


def register(
    operator: Operator | Entry, *, name: str | None = None, backward: Any = None
) -> Any:
    """Defines `torch.ops.dslc.<name>` for a decorated function, or for what
    `dslc.load` returned, and returns it.

    `name` is the function's by default. A second registration under one name replaces
    the first. `backward` is a function or an operator. It takes the gradient of each
    output, then any of the operator's parameters by their names, and gives the gradient
    of each floating-point input.
    """
    operator, backward = (
        operator_of(each) if isinstance(each, Entry) else each
        for each in (operator, backward)
    )
    if not isinstance(operator, Operator):
        raise ArgumentError(
            "register takes a decorated function or what dslc.load returns, "
            f"not {operator!r}"
        )
    name = operator.name if name is None else name
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise ArgumentError(f"{name!r} cannot name a PyTorch operator: pass name=")
    if name in dir(type(torch.ops.dslc)) or name in ("name", "_dir"):
        raise ArgumentError(f"torch.ops.dslc keeps `{name}` for itself: pass name=")
    gradient = None if backward is None else Gradient(operator.program, backward)
    schema, kernels = Schema(operator.program), Kernels(operator)
    defined = torch.library.custom_op(
        f"dslc::{name}",
        lambda *given, **named: kernels.run(schema.by_name(given, named)),
        mutates_args=schema.mutated,
        schema=schema.text,
    )
    defined.register_fake(
        lambda *given, **named: kernels.fake(schema.by_name(given, named))
    )
    if isinstance(backward, Operator):  # so that torch.compile can trace it
        registered = register(backward, name=f"{name}_backward")
        backward = Schema(backward.program).taking_names(registered)
    if gradient:
        gradient.attach(defined, backward)
    return getattr(torch.ops.dslc, name)
