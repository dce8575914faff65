"""Runs an operator on CPU tensors, on NPU tensors, and on fake ones."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from dslc.lowering.parameters import element_name

from ..arrays import numpy_dtype
from ..calling.binding import Placeholder, bind
from ..calling.tensors import device_of, empty, placeholder, tensors_in, with_tensors
from ..errors import ArgumentError
from ..loading.operators import Operator
from .shapes import Undecided, output_shapes

Arguments = Mapping[str, Any]

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Kernels:
    """Each kernel takes arguments by the author's names, and returns the outputs."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._program = program = operator.program
        is_operator = program.kind == "operator"
        self._outputs = [p for p in program.tensors if is_operator and p.role == "out"]
        self._on = functools.cache(operator.on_backend)

    def run(self, arguments: Arguments) -> Any:
        arguments, device = self._checked(arguments)
        operator = self._on("npu" if device.type == "npu" else "sim")
        results = operator.results((), arguments)
        return _packed([results[p.name] for p in self._outputs])

    def fake(self, arguments: Arguments) -> Any:
        """Symbolic sizes stay symbolic wherever the shapes allow it."""
        arguments, device = self._checked(arguments)
        for p in self._program.tensors:
            if p.is_scalar and isinstance(arguments.get(p.name), _SYMBOLS):
                arguments[p.name] = 0  # no shape depends on it
        sizes = [n for tensor in tensors_in(arguments).values() for n in tensor.shape]
        found = None
        if any(isinstance(each, _SYMBOLS) for each in sizes + tree_leaves(arguments)):
            with contextlib.suppress(Undecided, ArgumentError):
                found = self._symbolic_outputs(arguments)
        if found is None:
            found = self._planned_outputs(arguments)
        for at, p in enumerate(self._outputs):
            if p.is_counted and found[at].shape:
                length = torch.library.get_ctx().new_dynamic_size()
                found[at] = Placeholder(found[at].dtype, (length, *found[at].shape[1:]))
        return _packed(tree_map(lambda output: empty(output, device), found))

    def _checked(self, arguments: Arguments) -> tuple[dict[str, Any], Any]:
        """The arguments, with a dtype as its name, and the tensors' one device."""
        for p in self._program.tensors if self._program.kind == "operator" else ():
            for name, value in _items(p.name, arguments.get(p.name, ())).items():
                if value is None and not p.optional:
                    raise self._refusal(f"`{name}` must be a tensor, not None")
        with self._operator.refusing():
            device = device_of(tensors_in(arguments)) or torch.device("cpu")
        return with_tensors(lambda _, tensor: tensor, arguments), device

    def _symbolic_outputs(self, arguments: Arguments) -> list[Any]:
        # Binding checks the dtypes and the ranks, for which any sizes will do.
        blanks = with_tensors(lambda _, t: placeholder(t, (1,) * t.ndim), arguments)
        binding = bind(self._program, (), tree_map_only(_SYMBOLS, lambda _: 0, blanks))
        if not self._outputs:
            return []
        numbers = {
            name: _with_symbols(bound, arguments.get(name))
            for name, bound in binding.scalars.items()
        }
        shapes = {name: () for name, each in binding.arrays.items() if each is not None}
        shapes |= {name: tuple(t.shape) for name, t in tensors_in(arguments).items()}
        signature = tuple(binding.dtypes[p.name] for p in self._program.tensors)
        found, lengths = output_shapes(
            self._program, signature, shapes, binding.lengths, numbers
        )
        outputs: list[Any] = []
        for p in self._outputs:
            like = functools.partial(
                Placeholder, numpy_dtype(binding.dtypes[p.name].name)
            )
            if p.is_list:
                names = (element_name(p.name, at) for at in range(lengths[p.name]))
                outputs.append([like(found[name]) for name in names])
            else:
                outputs.append(like(found[p.name]))
        return outputs

    def _planned_outputs(self, arguments: Arguments) -> list[Any]:
        """Asks the generated tiling, which ties a compiled graph to these sizes."""
        arrays = with_tensors(
            lambda _, tensor: placeholder(tensor, tuple(map(int, tensor.shape))),
            arguments,
        )
        named = tree_map_only(_SYMBOLS, lambda each: each.node.pytype(each), arrays)
        call = self._operator.prepare(**named)
        return [call.value_of(p, call.arrays) for p in self._outputs]

    def _refusal(self, reason: str) -> ArgumentError:
        return ArgumentError(f"{self._operator.name}: {reason}")


def _items(name: str, value: Any) -> dict[str, Any]:
    """An argument, or each item of a list, by the name that a call gives it."""
    if not isinstance(value, list | tuple):
        return {name: value}
    return {element_name(name, at): item for at, item in enumerate(value)}


def _with_symbols(bound: Any, given: Any) -> Any:
    """A checked number or list, with the symbols that were given for it."""
    if isinstance(bound, tuple) and given is not None:
        return tuple(map(_with_symbols, bound, given))
    return given if isinstance(given, _SYMBOLS) else bound


def _packed(outputs: list[Any]) -> Any:
    return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)
