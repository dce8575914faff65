"""Runs an operator on CPU tensors, on NPU tensors, and on fake ones."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from dslc.lowering.dtypes import BY_NAME
from dslc.lowering.parameters import element_name

from ..arrays import numpy_dtype
from ..calling.binding import Placeholder, bind
from ..calling.device import DeviceArray
from ..errors import ArgumentError
from ..loading.operators import Operator
from .shapes import Undecided, output_shapes

Arguments = Mapping[str, Any]

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)
# NumPy lacks these two, so they cross as integers of their size.
_CARRIERS = {torch.bfloat16: torch.int16, torch.complex32: torch.int32}
_PLAIN_FORMATS = (0, 1, 2, 30)  # NCHW, NHWC, ND and NCDHW only name the axes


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
        if device.type == "cpu":
            return _packed(self._simulate(arguments))
        if device.type == "npu":
            return _packed(self._launch(arguments, device))
        raise self._refusal(f"the tensors are on {device}; move them to cpu or npu")

    def fake(self, arguments: Arguments) -> Any:
        """Symbolic sizes stay symbolic wherever the shapes allow it."""
        arguments, device = self._checked(arguments)
        for p in self._program.tensors:
            if p.is_scalar and isinstance(arguments.get(p.name), _SYMBOLS):
                arguments[p.name] = 0  # no shape depends on it
        sizes = [n for tensor in _tensors(arguments).values() for n in tensor.shape]
        found = None
        if any(isinstance(each, _SYMBOLS) for each in sizes + tree_leaves(arguments)):
            with contextlib.suppress(Undecided, ArgumentError):
                found = self._symbolic_outputs(arguments)
        if found is None:
            found = self._planned_outputs(arguments)
        return _packed(tree_map(lambda output: _empty(output, device), found))

    def _checked(self, arguments: Arguments) -> tuple[dict[str, Any], Any]:
        """The arguments, with a dtype as its name, and the tensors' one device."""
        for p in self._program.tensors if self._program.kind == "operator" else ():
            for name, value in _items(p.name, arguments.get(p.name, ())).items():
                if value is None and not p.optional:
                    raise self._refusal(f"`{name}` must be a tensor, not None")
        tensors = _tensors(arguments)
        for name, tensor in tensors.items():
            if _dtype_name(tensor.dtype) not in BY_NAME:
                raise self._refusal(f"`{name}` is {tensor.dtype}, which dslc lacks")
        firsts: dict[Any, str] = {}
        for name, tensor in tensors.items():
            firsts.setdefault(tensor.device, name)
        if len(firsts) > 1:
            places = ", ".join(f"`{name}` is on {at}" for at, name in firsts.items())
            raise self._refusal(f"the tensors must share a device, but {places}")
        named = tree_map_only(torch.dtype, _dtype_name, dict(arguments))
        return named, next(iter(firsts), torch.device("cpu"))

    def _simulate(self, arguments: Arguments) -> list[Any]:
        call = self._on("sim").prepare(**_with_tensors(_as_numpy, arguments))
        results = call.run()
        outputs = [call.value_of(p, results) for p in self._outputs]
        return list(tree_map(_as_tensor, outputs))

    def _launch(self, arguments: Arguments, device: Any) -> list[Any]:
        """Queues the kernels and returns. PyTorch frees memory in stream order."""
        torch_npu = importlib.import_module("torch_npu")
        tensors = _tensors(arguments)
        for name, tensor in tensors.items():
            if torch_npu.get_npu_format(tensor) not in _PLAIN_FORMATS:
                advice = "torch_npu.npu_format_cast(tensor, 2) makes it ND"
                raise self._refusal(f"`{name}` has a private format; {advice}")
        arguments = _with_tensors(lambda tensor: tensor.contiguous(), arguments)
        call = self._on("npu").prepare(**_with_tensors(_Borrowed, arguments))
        dense = _tensors(arguments)
        for name, array in call.arrays.items():
            if isinstance(array, Placeholder):
                dense[name] = _empty(array, device)
            elif isinstance(array, np.ndarray):  # a dl.Scalar
                dense[name] = _as_tensor(array).to(device)
        if call.plan.launches:
            size = call.plan.workspace_bytes
            workspace = torch.empty(size, dtype=torch.uint8, device=device)
            addresses = dict.fromkeys(call.arrays, 0)
            addresses |= {name: tensor.data_ptr() for name, tensor in dense.items()}
            # Reading the handle drains torch_npu's task queue, so it comes last.
            stream = torch_npu.npu.current_stream(device).npu_stream
            call.launch(addresses, stream, workspace.data_ptr() if size else None)
        for name in call.written:
            if name in tensors and dense[name] is not tensors[name]:
                tensors[name].copy_(dense[name])
        return [call.value_of(p, dense) for p in self._outputs]

    def _symbolic_outputs(self, arguments: Arguments) -> list[Any]:
        # Binding checks the dtypes and the ranks, for which any sizes will do.
        blanks = _with_tensors(lambda t: _placeholder(t, (1,) * t.ndim), arguments)
        binding = bind(self._program, (), tree_map_only(_SYMBOLS, lambda _: 0, blanks))
        if not self._outputs:
            return []
        numbers = {
            name: _with_symbols(bound, arguments.get(name))
            for name, bound in binding.scalars.items()
        }
        shapes = {name: () for name, each in binding.arrays.items() if each is not None}
        shapes |= {name: tuple(t.shape) for name, t in _tensors(arguments).items()}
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
        arrays = _with_tensors(
            lambda tensor: _placeholder(tensor, tuple(map(int, tensor.shape))),
            arguments,
        )
        named = tree_map_only(_SYMBOLS, lambda each: each.node.pytype(each), arrays)
        call = self._operator.prepare(**named)
        return [call.value_of(p, call.arrays) for p in self._outputs]

    def _refusal(self, reason: str) -> ArgumentError:
        return ArgumentError(f"{self._operator.name}: {reason}")


class _Borrowed(DeviceArray):
    """The memory of a contiguous NPU tensor, which PyTorch owns."""

    backend = "npu"

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.shape = tuple(tensor.shape)
        self.dtype = numpy_dtype(_dtype_name(tensor.dtype))

    @property
    def device(self) -> int:
        return int(self._tensor.device.index)

    @property
    def pointer(self) -> int:
        return int(self._tensor.data_ptr())


def _items(name: str, value: Any) -> dict[str, Any]:
    """An argument, or each item of a list, by the name that a call gives it."""
    if not isinstance(value, list | tuple):
        return {name: value}
    return {element_name(name, at): item for at, item in enumerate(value)}


def _tensors(arguments: Arguments) -> dict[str, Any]:
    return {
        key: item
        for name, value in arguments.items()
        for key, item in _items(name, value).items()
        if isinstance(item, torch.Tensor)
    }


def _with_tensors(change: Callable[[Any], Any], arguments: Arguments) -> dict[str, Any]:
    return dict(tree_map_only(torch.Tensor, change, arguments))


def _with_symbols(bound: Any, given: Any) -> Any:
    """A checked number or list, with the symbols that were given for it."""
    if isinstance(bound, tuple) and given is not None:
        return tuple(map(_with_symbols, bound, given))
    return given if isinstance(given, _SYMBOLS) else bound


def _dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _placeholder(tensor: Any, shape: tuple[int, ...]) -> Placeholder:
    return Placeholder(numpy_dtype(_dtype_name(tensor.dtype)), shape)


def _as_numpy(tensor: Any) -> NDArray[Any]:
    """The tensor's own memory. PyTorch has resolved a conjugate or negative view."""
    carried = tensor.detach().view(_CARRIERS.get(tensor.dtype, tensor.dtype))
    array: NDArray[Any] = carried.numpy()
    return array.view(numpy_dtype(_dtype_name(tensor.dtype)))


def _as_tensor(array: NDArray[Any]) -> Any:
    tensor = _empty(array, "cpu")
    _as_numpy(tensor)[...] = array
    return tensor


def _empty(like: Any, device: Any) -> Any:
    return torch.empty(like.shape, dtype=getattr(torch, like.dtype.name), device=device)


def _packed(outputs: list[Any]) -> Any:
    return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)
