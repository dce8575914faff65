"""Runs an exported operator as a node of a graph, one step of CANN's at a time."""

import functools
from typing import NamedTuple

import attrs
import numpy as np
from export_support import STRICT, exported

from dslc.arrays import numpy_dtype
from dslc.errors import ArgumentError
from dslc.folders import nodes
from dslc.folders.building import Builder
from dslc.folders.definition import DTYPES
from dslc.folders.folder import Folder
from dslc.folders.layout import Layout
from dslc.loading.operators import shrunk_platform
from dslc.lowering.dtypes import BY_NAME
from support.operators import load

ALL_STEPS = ("dtypes", "shapes", "tiling", "launch")


class Refused(Exception):
    """A registered function returned GRAPH_FAILED, with these words."""


class Described(NamedTuple):
    """A tensor without values. With no dtype, that is left to inference."""

    shape: tuple[int, ...] = ()
    dtype: object = None


class Result(NamedTuple):
    key: int
    blocks: int
    schedule_mode: int
    tiling_bytes: int
    outputs: list  # arrays after a launch, else Described; a list of them for a list
    reported: list = None  # the words of each shape that the kernel has stored


class _WithGraph(Layout):
    @property
    def host_sources(self):
        return self.files("op_graph", ".cpp") + self.files("op_host", ".cpp")


class _Strict(Builder):
    options = (*STRICT, "-Wno-unused-parameter")  # an in-place tensor comes twice


class Node:
    """The exported definition, tiling, inference and kernel entry."""

    def __init__(self, source, kind, soc, *other_socs):
        self._program = load(source, soc).program
        options = (w for each in sorted([soc, *other_socs]) for w in ("--soc", each))
        chip = self._program.chip
        layout = _WithGraph(exported(source, kind, *options), chip, None)
        builder = _Strict(layout, auto_sync=False)
        self._folder = Folder(layout, builder, shrunk_platform(chip, None, None))

    def __call__(
        self, *inputs, outputs=None, steps=ALL_STEPS, limits=(0, 0), room=None, **given
    ):
        """`limits` are the cores and the bytes of UB; `given` the attributes; `room`
        the bytes for tiling data.

        A list parameter takes a list, and an absent input None.
        """
        folder, program = self._folder, self._program
        folder.platform = shrunk_platform(program.chip, *(n or None for n in limits))
        reads = [p for p in program.tensors if p.role != "out"]
        writes = [p for p in program.tensors if p.role != "in"]
        values = (given.get(p.name, p.default) for p in program.attributes)
        node = nodes.Node(
            folder.definition.rows[0],
            list(map(_slots, reads, inputs)),
            list(map(_slots, writes, outputs or [Described()] * len(writes))),
            list(map(nodes.as_cann_has_it, folder.definition.attributes, values)),
        )
        try:
            answer = folder.host(node, [s for s in steps if s != "launch"], room)
        except ArgumentError as refusal:
            raise Refused(f"{folder.definition.type}: {refusal}") from None
        flat = iter(answer["outputs"])
        made = [[_settled(slot, **next(flat)) for slot in own] for own in node.outputs]
        found = {s.name: Described(s.shape, _numpy(s.dtype)) for o in made for s in o}
        reported = None
        if "launch" in steps:
            run = self._launch(attrs.evolve(node, outputs=made))
            found, reported = run.arrays, list(run.reported.values())
        results = [[found[slot.name] for slot in own] for own in made]
        return Result(
            *(answer[name] for name in Result._fields[:4]),
            [
                own if p.is_list else own[0]
                for p, own in zip(writes, results, strict=True)
            ],
            reported,
        )

    def _launch(self, node):
        sides = [*node.inputs, *node.outputs]
        row = next(
            row
            for row in self._folder.definition.rows
            if all(
                s.dtype == d
                for own, d in zip(sides, row.dtypes, strict=True)
                for s in own
            )
        )
        arrays = {s.name: np.zeros(s.shape, _numpy(s.dtype)) for s in node.results}
        arrays |= {s.name: s.values for own in node.inputs for s in own}
        run = self._folder.run(self._folder.plan(attrs.evolve(node, row=row)), arrays)
        assert not run.findings, "\n".join(map(str, run.findings))
        return run


def _slots(parameter, value):
    named = {} if value is None else {parameter.name: value}
    if parameter.is_list:
        named = {f"{parameter.name}[{at}]": each for at, each in enumerate(value)}
    return [
        nodes.Slot(
            name,
            None if each.dtype is None else BY_NAME[np.dtype(each.dtype).name],
            each.shape,
            each if isinstance(each, np.ndarray) else None,
        )
        for name, each in named.items()
    ]


def _settled(slot, dtype, shape):
    return nodes.Slot(slot.name, DTYPES.get(dtype), tuple(shape))


def _numpy(dtype):
    return dtype and numpy_dtype(dtype.name)


node = functools.cache(Node)
