"""Runs an operator on CPU tensors, on NPU tensors, and on fake ones."""

import contextlib
import functools
import importlib
from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from dslc.lowering.dtypes import BY_NAME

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
        self._outputs = [
            p.name for p in program.tensors if is_operator and p.role == "out"
        ]
        self._mutated = [
            p.name
            for p in program.tensors
            if p.role != "in" and p.name not in self._outputs
        ]
        self._on = functools.cache(operator.on_backend)

    def run(self, arguments: Arguments) -> Any:
        tensors, others, device = self._sorted(arguments)
        if device.type == "cpu":
            return _packed(self._simulate(tensors, others))
        if device.type == "npu":
            return _packed(self._launch(tensors, others, device))
        raise self._refusal(f"the tensors are on {device}; move them to cpu or npu")

    def fake(self, arguments: Arguments) -> Any:
        """Symbolic sizes stay symbolic wherever the shapes allow it."""
        tensors, others, device = self._sorted(arguments)
        sizes = [extent for tensor in tensors.values() for extent in tensor.shape]
        found = None
        if any(isinstance(value, _SYMBOLS) for value in (*sizes, *others.values())):
            with contextlib.suppress(Undecided, ArgumentError):
                found = self._symbolic_outputs(tensors, others)
        if found is None:
            found = self._planned_outputs(tensors, others)
        return _packed([_empty(output, device) for output in found])

    def _sorted(self, arguments: Arguments) -> tuple[Arguments, Arguments, Any]:
        """The tensors, the other arguments, and the tensors' one device."""
        tensors = {k: v for k, v in arguments.items() if isinstance(v, torch.Tensor)}
        others = {
            name: _dtype_name(value) if isinstance(value, torch.dtype) else value
            for name, value in arguments.items()
            if name not in tensors
        }
        for name, tensor in tensors.items():
            if _dtype_name(tensor.dtype) not in BY_NAME:
                raise self._refusal(f"`{name}` is {tensor.dtype}, which dslc lacks")
        devices = {tensor.device for tensor in tensors.values()}
        if len(devices) > 1:
            places = ", ".join(f"`{k}` is on {t.device}" for k, t in tensors.items())
            raise self._refusal(f"the tensors must share a device, but {places}")
        return tensors, others, next(iter(devices), torch.device("cpu"))

    def _simulate(self, tensors: Arguments, others: Arguments) -> list[Any]:
        arrays = {name: _as_numpy(tensor) for name, tensor in tensors.items()}
        call = self._on("sim").prepare(**arrays, **others)
        results, outputs = call.run(), []
        for name in self._outputs:
            outputs.append(_empty(results[name], "cpu"))
            _as_numpy(outputs[-1])[...] = results[name]
        return outputs

    def _launch(self, tensors: Arguments, others: Arguments, device: Any) -> list[Any]:
        """Queues the kernels and returns. PyTorch frees memory in stream order."""
        torch_npu = importlib.import_module("torch_npu")
        for name, tensor in tensors.items():
            if torch_npu.get_npu_format(tensor) not in _PLAIN_FORMATS:
                advice = "torch_npu.npu_format_cast(tensor, 2) makes it ND"
                raise self._refusal(f"`{name}` has a private format; {advice}")
        dense = {name: tensor.contiguous() for name, tensor in tensors.items()}
        borrowed = {name: _Borrowed(tensor) for name, tensor in dense.items()}
        call = self._on("npu").prepare(**borrowed, **others)
        dense |= {name: _empty(call.arrays[name], device) for name in self._outputs}
        if call.plan.launches:
            size = call.plan.workspace_bytes
            workspace = torch.empty(size, dtype=torch.uint8, device=device)
            addresses = {name: tensor.data_ptr() for name, tensor in dense.items()}
            # Reading the handle drains torch_npu's task queue, so it comes last.
            stream = torch_npu.npu.current_stream(device).npu_stream
            call.launch(addresses, stream, workspace.data_ptr() if size else None)
        for name in self._mutated:
            if dense[name] is not tensors[name]:
                tensors[name].copy_(dense[name])
        return [dense[name] for name in self._outputs]

    def _symbolic_outputs(self, tensors: Arguments, others: Arguments) -> list[Any]:
        # Binding checks the dtypes and the ranks, for which any sizes will do.
        blanks = {k: _placeholder(t, (1,) * t.ndim) for k, t in tensors.items()}
        symbolic = {k: v for k, v in others.items() if isinstance(v, _SYMBOLS)}
        named = {**blanks, **others, **dict.fromkeys(symbolic, 0)}
        binding = bind(self._program, (), named)
        if not self._outputs:
            return []
        shapes = output_shapes(
            self._program,
            tuple(binding.dtypes[p.name] for p in self._program.tensors),
            {name: tuple(tensor.shape) for name, tensor in tensors.items()},
            {**binding.scalars, **symbolic},
        )
        return [
            Placeholder(numpy_dtype(binding.dtypes[name].name), shapes[name])
            for name in self._outputs
        ]

    def _planned_outputs(self, tensors: Arguments, others: Arguments) -> list[Any]:
        """Asks the generated tiling, which ties a compiled graph to these sizes."""
        arrays = {
            name: _placeholder(tensor, tuple(map(int, tensor.shape)))
            for name, tensor in tensors.items()
        }
        numbers = {
            name: value.node.pytype(value) if isinstance(value, _SYMBOLS) else value
            for name, value in others.items()
        }
        call = self._operator.prepare(**arrays, **numbers)
        return [call.arrays[name] for name in self._outputs]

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


def _dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _placeholder(tensor: Any, shape: tuple[int, ...]) -> Placeholder:
    return Placeholder(numpy_dtype(_dtype_name(tensor.dtype)), shape)


def _as_numpy(tensor: Any) -> NDArray[Any]:
    """The tensor's own memory. PyTorch has resolved a conjugate or negative view."""
    carried = tensor.detach().view(_CARRIERS.get(tensor.dtype, tensor.dtype))
    array: NDArray[Any] = carried.numpy()
    return array.view(numpy_dtype(_dtype_name(tensor.dtype)))


def _empty(like: Any, device: Any) -> Any:
    return torch.empty(like.shape, dtype=getattr(torch, like.dtype.name), device=device)


def _packed(outputs: list[Any]) -> Any:
    return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)
