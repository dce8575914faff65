"""A built folder: plans nodes by its own host code, and runs them on its kernel."""

import itertools
import math
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.ir.host import SHAPE_WORDS
from dslc.runtime.errors import ToolchainError
from dslc.runtime.timing import L2State, Timing, read_timing

from ..arrays import native, numpy_dtype
from ..calling.abi import Platform
from ..errors import ArgumentError
from .building import Builder
from .child import Child, Died, Word
from .definition import read_definition
from .findings import Finding, HostFault, read_report, read_warnings, without_warnings
from .instances import Instances, NoInstance
from .layout import Layout
from .nodes import Node, Shape, Slot, file_of

_TILING_BYTES = 1 << 17  # of room, unless the operator names its own limit
_MOST_BLOCKS = 65535
_MOST_BYTES = 1 << 36  # of a workspace or an output; more is no size that was meant
_UNSET = 0xA5A5A5A5A5A5A5A5
_STEPS = {
    "dtypes": "dtype inference",
    "shapes": "shape inference",
    "ranges": "the inference of ranges",
    "parse": "TilingParse",
    "tiling": "tiling",
    "launch": "the kernel",
}


@attrs.frozen(kw_only=True)
class Tiled:
    """A node whose outputs have their shapes, and what tiling has said of it."""

    node: Node
    key: int
    blocks: int
    workspace_bytes: int
    words: tuple[int, ...]  # the start of the tiling data, 32 bits at a time
    read_past_rank: bool  # host code asked a shape for a dimension that it lacks
    instance: str | None  # its source; None if there is nothing to launch


@attrs.frozen(kw_only=True)
class Run:
    """What came of a launch. After a fault there are no arrays."""

    findings: tuple[Finding, ...]
    arrays: Mapping[str, NDArray[Any]] = attrs.Factory(dict)
    # For each output whose shape the kernel reports: its rank, and eight extents.
    reported: Mapping[str, Sequence[int]] = attrs.Factory(dict)
    calls: int = 0  # of the API, on all cores
    printed: str = ""
    report: Mapping[str, Any] = attrs.Factory(dict)  # of the fault, as data
    timing: Timing | None = None

    @property
    def fault(self) -> Finding | None:
        return next((each for each in self.findings if each.is_fault), None)

    def result(self, name: str) -> NDArray[Any]:
        """An output, cut to the shape that the kernel has reported, if it does."""
        if name not in self.reported:
            return self.arrays[name]
        shape = _reported_shape(self.reported[name])
        return np.ravel(self.arrays[name])[: math.prod(shape)].reshape(shape)


@attrs.frozen
class Model:
    """Asks a launch for its modelled time."""

    l2: L2State = "warm"
    timeline_blocks: int = 0
    timeline_spans: int = 0


class Folder:
    """Making one builds the host code. Kernels are built as calls need them."""

    def __init__(self, layout: Layout, builder: Builder, platform: Platform) -> None:
        self.layout, self.builder, self.platform = layout, builder, platform
        self.library = builder.host()
        self._child = Child(builder.driver(), self.library)
        self._lock = threading.RLock()
        self._kernels: dict[str, Path | ToolchainError] = {}
        try:
            description, _ = self._child.ask(["describe"])
        except Died as death:
            raise HostFault(self._finding(death)) from None
        self.definition = read_definition(description["operators"], layout)
        self.program = self.definition.as_program(layout)
        self.instances = Instances(layout, self.definition, description)

    def infer(self, node: Node) -> list[Shape]:
        """The results' shapes. With no function for it, that of the first input."""
        if not self.definition.has_inference:
            first = next((slot.shape for own in node.inputs for slot in own), None)
            return [first or ()] * len(node.results)
        blank = node.with_shapes([None] * len(node.results))
        return _shapes(self.host(blank, [self._inference]))

    @property
    def _inference(self) -> str:
        """An output whose shape the kernel reports gets its greatest."""
        return "ranges" if self.definition.counted else "shapes"

    def plan(self, node: Node) -> Tiled:
        """An output that has a shape keeps it, as in aclnn. A refusal is an
        `ArgumentError`, and a failure of the folder's code a `HostFault`."""
        steps, are_open = ["known", "parse", "tiling"], [
            s.shape is None for s in node.results
        ]
        if all(are_open) and self.definition.has_inference:
            steps.insert(0, self._inference)
        elif any(are_open):
            pairs = zip(node.results, self.infer(node), strict=True)
            node = node.with_shapes(
                [i if s.shape is None else s.shape for s, i in pairs]
            )
        answer = self.host(node, steps)
        node = node.with_shapes(_shapes(answer))
        for slot in node.results:
            if min(slot.shape or (), default=0) < 0 or slot.size > _MOST_BYTES:
                raise ArgumentError(
                    f"shape inference gives `{slot.name}` the shape "
                    f"{list(slot.shape or ())}; give its real one"
                )
        has_work = any(slot.size for slot in node.results)  # or else CANN skips it
        return Tiled(
            node=node,
            key=answer["key"],
            blocks=answer["blocks"],
            workspace_bytes=answer["workspace_bytes"],
            words=tuple(answer["words"]),
            read_past_rank=answer["read_past_rank"],
            instance=self._instance(node, answer) if has_work else None,
        )

    def host(
        self, node: Node, steps: Sequence[str], room: int | None = None
    ) -> dict[str, Any]:
        """The driver's answer after these steps, which launch nothing."""
        try:
            answer, log = self._ask(node, steps, room=room)
        except Died as death:
            raise HostFault(self._finding(death)) from None
        if answer.get("refused"):
            prefix = f"{self.definition.type}: "
            said = [line.removeprefix(prefix) for line in log.splitlines() if line]
            refuses = f"{_STEPS[answer['refused']]} refuses the call"
            raise ArgumentError(": ".join([refuses, *said[:1]]))
        return answer

    def kernel(self, instance: str) -> Path:
        """The library of an instance. Raises `BuildFailure`."""
        if instance not in self._kernels:
            try:
                built = self.builder.kernel(self.instances.source, instance)
                self._kernels[instance] = built
            except ToolchainError as failure:
                self._kernels[instance] = failure
        if isinstance(kernel := self._kernels[instance], ToolchainError):
            raise kernel
        return kernel

    def run(
        self,
        tiled: Tiled,
        arrays: Mapping[str, NDArray[Any]],
        model: Model | None = None,
    ) -> Run:
        """`arrays` has each slot's contents before the launch, and does not change."""
        slots = {slot.name: slot for slot in tiled.node.slots}
        given = {
            name: arrays[name] if slot.values is None else slot.values
            for name, slot in slots.items()
        }
        for port, own in zip(self.definition.outputs, tiled.node.outputs, strict=True):
            given |= {
                s.name: np.zeros_like(given[s.name]) for s in own if port.is_cleared
            }
        if tiled.instance is None:
            timing = Timing((), model.l2) if model else None
            return Run(findings=(), arrays=given, timing=timing)
        library = self.kernel(tiled.instance)
        with self._lock:
            files = {name: self._child.folder / file_of(name) for name in slots}
            try:
                for name, array in given.items():
                    dense = np.ascontiguousarray(array, native(array.dtype))
                    files[name].write_bytes(dense.reshape(-1).view(np.uint8).data)
                steps = ["parse", "tiling", "launch"]
                answer, log = self._ask(tiled.node, steps, library, model)
                after = {name: _read(files[name], slot) for name, slot in slots.items()}
            except Died as death:
                return Run(findings=(self._finding(death),))
            except OSError as error:
                message = f"cannot pass tensors through {error.filename or 'a file'}"
                raise ToolchainError(f"{message}: {error.strerror}") from None
            finally:
                for file in files.values():
                    file.unlink(missing_ok=True)
        if answer.get("refused"):
            raise ArgumentError("tiling refuses a call that it has accepted before")
        return self._outcome(tiled, answer, log, after, model)

    def _outcome(
        self,
        tiled: Tiled,
        answer: dict[str, Any],
        log: str,
        arrays: dict[str, NDArray[Any]],
        model: Model | None,
    ) -> Run:
        titles = [f"`{slot.name}`" for slot in tiled.node.slots]
        titles += ["the reported shapes", "the workspace", "the tiling data"]
        names = dict(zip(answer["addresses"], titles, strict=True))
        root, fault = str(self.layout.root), answer["fault"]
        findings = list(read_warnings(log, root, names))
        findings += [read_report(fault["message"], root, names)] if fault else []
        counted = (tiled.node.outputs[at][0] for at in self.definition.counted)
        reported = {}
        for start, slot in zip(itertools.count(0, SHAPE_WORDS), counted):
            reported[slot.name] = answer["reported"][start : start + SHAPE_WORDS]
            shape = _reported_shape(reported[slot.name])
            if math.prod(shape) > slot.size and not fault:
                summary = (
                    f"the kernel reports the shape {list(shape)} for `{slot.name}`"
                )
                findings.append(Finding("shape", f"{summary}, which has less room"))
        return Run(
            findings=tuple(findings),
            reported=reported,
            arrays={} if fault else arrays,
            calls=answer["calls"],
            printed=without_warnings(log),
            report=fault or {},
            timing=read_timing(answer["timing"], model.l2) if model else None,
        )

    def _instance(self, node: Node, answer: dict[str, Any]) -> str:
        blocks, workspace = answer["blocks"], answer["workspace_bytes"]
        if not 1 <= blocks <= _MOST_BLOCKS:
            problem = f"SetBlockDim has {blocks} blocks; a launch takes 1 to 65,535"
        elif workspace == _UNSET:
            problem = "the size from GetWorkspaceSizes is never set"
        elif workspace > _MOST_BYTES:
            problem = f"the workspace has {workspace:,} bytes, more than any chip"
        else:
            try:
                return self.instances.text(node.row, answer["key"])
            except NoInstance as reason:
                problem = str(reason)
        raise HostFault(Finding("tiling", problem))

    def _ask(
        self,
        node: Node,
        steps: Sequence[str],
        library: Path | None = None,
        model: Model | None = None,
        room: int | None = None,
    ) -> tuple[dict[str, Any], str]:
        definition, options = self.definition, model or Model()
        words: list[Word] = [
            *("run", definition.type.encode()),
            *(self.platform.cores, self.platform.ub_bytes),
            *node.words(definition),
            (definition.tiling_bytes or _TILING_BYTES) if room is None else room,
            len(steps),
            *steps,
            bytes(library) if library else b"",
            *(model is not None, options.l2 == "warm"),
            *(options.timeline_blocks, options.timeline_spans),
        ]
        with self._lock:
            return self._child.ask(words)

    def _finding(self, death: Died) -> Finding:
        root = f"{self.layout.root}/"
        own = [p.removeprefix(root) for p in death.places if p.startswith(root)]
        # Where an endless loop was stopped is chance, and so no part of its cause.
        label = "stopped:" if death.kind == "hang" else "here:   "
        details = [f"{label} {place}" for place in own[:1]]
        details += [f"from:    {place}" for place in own[1:3]]
        details += [f"printed: {line}" for line in death.log.strip().splitlines()[-2:]]
        who = _STEPS.get(death.step, "the folder's code")
        return Finding(death.kind, f"{who} {death.what}", tuple(details))


def _reported_shape(words: Sequence[int]) -> Shape:
    """Bit 31 of the rank says only that the words have 64 bits."""
    return tuple(words[1 : 1 + words[0] % 2**31])


def _shapes(answer: dict[str, Any]) -> list[Shape]:
    return [tuple(each["shape"]) for each in answer["outputs"]]


def _read(file: Path, slot: Slot) -> NDArray[Any]:
    assert slot.dtype is not None and slot.shape is not None
    data = np.fromfile(file, np.uint8)
    return data.view(numpy_dtype(slot.dtype.name)).reshape(slot.shape)
