"""A call of a folder's operator, which dslc's tools take as they take any other."""

import contextlib
import logging
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import Span
from dslc.lowering.interface import KernelFacts
from dslc.lowering.limits import MAX_ITEMS
from dslc.runtime.errors import KernelFault
from dslc.runtime.timing import L2State, Recording, Timing

from ..arrays import is_floating, numpy_dtype, random_array
from ..calling.abi import Launch, Plan
from ..calling.binding import Binding, Placeholder
from ..calling.calls import Call
from ..calling.device import DeviceArray
from ..errors import ArgumentError
from .findings import HostFault
from .folder import Folder, Model, Run, Tiled
from .nodes import node_of

POISON = 0x7B  # as a float of any width, far from every likely result


def poisoned(shape: tuple[int, ...], dtype: np.dtype[Any], byte: int = POISON) -> Any:
    return np.full((*shape, dtype.itemsize), byte, np.uint8).view(dtype).reshape(shape)


class FolderCall(Call):
    """Of its launch, only the key, the cores and the count of elements are known."""

    def __init__(self, folder: Folder, binding: Binding) -> None:
        self.folder, self.program, self.binding = folder, folder.program, binding
        self.arrays = dict(binding.arrays)
        for name, array in self.arrays.items():
            if isinstance(array, DeviceArray):
                raise ArgumentError(
                    f"`{name}` is a device array, and a folder runs in a process of "
                    "its own; pass its .numpy()"
                )
        self.results = self.program.unit.results
        self.lengths, self.tiled = self._planned()
        self.written = tuple(n for each in self.results for n in self.names_of(each))
        for slot in self.tiled.node.results:
            if not isinstance(self.arrays.get(slot.name), np.ndarray):
                assert slot.dtype is not None
                self.arrays[slot.name] = Placeholder(
                    numpy_dtype(slot.dtype.name), slot.shape
                )
        launches = () if self.tiled.instance is None else (self._launch(),)
        self.plan = Plan(launches, self.tiled.workspace_bytes)

    def run(self) -> dict[str, Any]:
        run = self.checked(self.contents())
        if run.printed:
            print(run.printed, file=sys.stderr)
        for warning in run.findings:
            logging.getLogger("dslc").warning("dslc: warning: %s", warning)
        results = {
            name: run.result(name) for name in self.written if name in run.arrays
        }
        for name, result in results.items():
            if isinstance(given := self.arrays[name], np.ndarray):
                given[...] = run.arrays[name]
                results[name] = result if name in run.reported else given
        return results

    def checked(
        self, contents: Mapping[str, NDArray[Any]], model: Model | None = None
    ) -> Run:
        """Raises `KernelFault`."""
        run = self.folder.run(self.tiled, contents, model)
        if run.fault:
            raise KernelFault(
                f"{self.program.name}: {run.fault}", run.fault.kind, run.report
            )
        return run

    def contents(self) -> dict[str, NDArray[Any]]:
        """Of each array. An input with no data gets random floats, or ones."""
        generator, contents = np.random.default_rng(0), {}
        read = {slot.name for own in self.tiled.node.inputs for slot in own}
        for name, array in self.arrays.items():
            if isinstance(array, np.ndarray):
                contents[name] = array
            elif array is not None:
                shape, dtype = array.shape or (), array.dtype
                if name not in read:
                    contents[name] = poisoned(shape, dtype)
                elif is_floating(dtype):
                    contents[name] = random_array(generator, shape, dtype)
                else:
                    contents[name] = np.ones(shape, dtype)
        return contents

    def _planned(self) -> tuple[dict[str, int], Tiled]:
        """Nothing says how long a list of outputs is, so likely lengths are tried."""
        folder, binding = self.folder, self.binding
        lists = [p.name for p in self.results if p.is_list]
        open_lists = [name for name in lists if name not in binding.lengths]

        def planned(length: int) -> tuple[dict[str, int], Tiled]:
            lengths = dict.fromkeys(open_lists, length) | dict(binding.lengths)
            node = node_of(
                folder.definition, self.program, binding, self.arrays, lengths
            )
            return lengths, folder.plan(node)

        if not open_lists:
            return planned(0)
        likely = [n for n in dict.fromkeys(self._counts()) if 0 < n <= MAX_ITEMS]
        for length in likely:
            with contextlib.suppress(HostFault, ArgumentError):
                lengths, tiled = planned(length)
                shapes = [slot.shape for slot in tiled.node.results]
                if all(shapes):
                    return lengths, tiled
                # Inference may shape only the first of a list that mirrors an input.
                for own in tiled.node.inputs:
                    if len(own) == len(shapes) > 1 and own[0].shape == shapes[0]:
                        mirrored = tiled.node.with_shapes([s.shape for s in own])
                        return lengths, folder.plan(mirrored)
        return planned(likely[0])

    def _counts(self) -> Iterator[int]:
        values = list(self.binding.scalars.values())
        lists = [value for value in values if isinstance(value, tuple)]
        yield from self.binding.lengths.values()
        numbers = [*values, *(each[0] for each in lists if len(each) == 1)]
        yield from (n for n in numbers if type(n) is int and n > 1)
        yield from (len(each) + more for each in lists for more in (0, 1))
        yield 1

    def _launch(self) -> Launch:
        tiled, instances = self.tiled, self.folder.instances
        sizes = [slot.size for slot in tiled.node.slots]
        kernel = KernelFacts(
            name=instances.entry,
            cpp_name=instances.entry + instances.template_arguments(tiled.key),
            key=tiled.key,
            signature=self.folder.definition.rows.index(tiled.node.row),
            layout="",
            span=Span(str(instances.source), 1, 1, 1, ""),
            buffers=(),
            align=1,
            moves_only=False,
            synchronises=False,
            digest="",
            choices=(),
            reduces=any(slot.size < max(sizes) for slot in tiled.node.results),
        )
        return Launch(
            key=tiled.key,
            cores=tiled.blocks,
            total=max(sizes),
            kernel=kernel,
            max_tile=0,
            tile=0,
            unit=0,
            step=0,
            period=0,
            shares=(),
            record=b"",
            operands=(),
        )


class FolderRecording(Recording):
    """A call's instructions. They are in the child, so each question runs it again."""

    def __init__(self, call: FolderCall) -> None:
        self._call = call
        self._contents = {name: a.copy() for name, a in call.contents().items()}

    def model(
        self,
        l2: L2State = "warm",
        *,
        timeline_blocks: int = 0,
        timeline_spans: int = 2000,
        constants: Mapping[str, float] | None = None,
    ) -> Timing:
        assert constants is None
        model = Model(l2, timeline_blocks, timeline_spans)
        timing = self._call.checked(self._contents, model).timing
        assert timing is not None
        return timing
