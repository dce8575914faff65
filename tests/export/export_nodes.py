"""Runs an exported operator as a node of a graph, through node_driver.cpp."""

import functools
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
from export_support import build, exported, new_folder

from support.operators import load, write

ALL_STEPS = ("dtypes", "shapes", "tiling", "launch")
# The numbers of ge::DataType.
DTYPES = {
    0: np.dtype(np.float32),
    1: np.dtype(np.float16),
    2: np.dtype(np.int8),
    3: np.dtype(np.int32),
    9: np.dtype(np.int64),
    16: np.dtype(np.complex64),
    17: np.dtype(np.complex128),
    27: np.dtype(ml_dtypes.bfloat16),
    33: np.dtype(ml_dtypes.complex32),
}
_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}
_UNDEFINED = 28
_LAUNCH = """
#include "acl/acl.h"
#include "{file}"

void LaunchEntry(uint32_t blocks, aclrtStream stream, uint8_t* const* addresses)
{{
    {entry}<<<blocks, nullptr, stream>>>({arguments});
}}
"""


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


class Node:
    """The exported definition, tiling, inference and kernel entry, in one program."""

    def __init__(self, source, kind, soc, *other_socs):
        self._program = load(source, soc).program
        options = (w for each in sorted([soc, *other_socs]) for w in ("--soc", each))
        folder = exported(source, kind, *options)
        (kernel,) = folder.glob("op_kernel/*.cpp")
        entry, parameters = re.search(
            r"__aicore__ void (\w+)\((.*?)\)", kernel.read_text("utf-8"), re.DOTALL
        ).groups()
        addresses = (f"addresses[{n}]" for n in range(parameters.count("GM_ADDR")))
        text = _LAUNCH.format(file=kernel, entry=entry, arguments=", ".join(addresses))
        self._executable = build(
            Path(__file__).with_name("node_driver.cpp"),
            write(new_folder() / "launch.cpp", text),
            *folder.glob("op_host/*.cpp"),
            *folder.glob("op_graph/*.cpp"),
            *("--soc", soc, "--no-auto-sync"),
            "-Wno-unused-parameter",  # an entry has an in-place tensor twice
        )

    def __call__(
        self, *inputs, outputs=None, steps=ALL_STEPS, limits=(0, 0), room=2**20, **given
    ):
        """`limits` are the cores and the bytes of UB; `given` the attributes.

        A list parameter takes a list, and an absent input None. `room` is the bytes
        that there are for tiling data.
        """
        folder, program = new_folder(), self._program
        reads = [p for p in program.tensors if p.role != "out"]
        writes = [p for p in program.tensors if p.role != "in"]
        outputs = outputs or [Described()] * len(writes)
        for parameter, value in zip(reads, inputs, strict=True):
            for name, array in _files(parameter, value).items():
                if isinstance(array, np.ndarray):
                    array.tofile(folder / name)
        attributes = [
            _attribute(p, given.get(p.name, p.default)) for p in program.attributes
        ]

        def request(steps, outputs):
            words = [program.public_name, *limits]
            for parameters, values in ((reads, inputs), (writes, outputs)):
                words += [len(parameters), *map(_parameter, parameters, values)]
            words += [len(attributes), *attributes, room]
            done = subprocess.run(
                [self._executable, *steps],
                input=" ".join(map(str, words)),
                capture_output=True,
                text=True,
                cwd=folder,
                timeout=120,
            )
            if done.returncode == 2:
                raise Refused(done.stderr)
            assert done.returncode == 0, done.stderr
            facts = json.loads(done.stdout)
            flat = (Described(tuple(s), DTYPES.get(d)) for d, *s in facts["outputs"])
            made = [
                [next(flat) for _ in value] if parameter.is_list else next(flat)
                for parameter, value in zip(writes, outputs, strict=True)
            ]
            return Result(**facts | {"outputs": made})

        def fetch(parameter, value):
            arrays = [
                np.fromfile(folder / name, each.dtype).reshape(each.shape)
                for name, each in _files(parameter, value).items()
            ]
            return arrays if parameter.is_list else arrays[0]

        if "launch" not in steps:
            return request(steps, outputs)
        # The driver must be told how wide the outputs' elements are.
        result = request(steps, request(["dtypes"], outputs).outputs)
        if program.unit.counted:
            reported = np.fromfile(folder / "reported", np.uint64).reshape(-1, 9)
            result = result._replace(reported=reported.tolist())
        return result._replace(outputs=list(map(fetch, writes, result.outputs)))


def _files(parameter, value):
    if parameter.is_list:
        return {f"{parameter.name}.{n}": each for n, each in enumerate(value)}
    return {} if value is None else {parameter.name: value}


def _parameter(parameter, value):
    files = _files(parameter, value)
    tensors = (_described(*each) for each in files.items())
    return " ".join([f"{parameter.is_list:d} {len(files)}", *tensors])


def _described(name, tensor):
    dtype = None if tensor.dtype is None else np.dtype(tensor.dtype)
    facts = (0, _UNDEFINED) if dtype is None else (dtype.itemsize, _NUMBERS[dtype])
    return " ".join(map(str, (name, *facts, len(tensor.shape), *tensor.shape)))


def _attribute(parameter, value):
    """As a graph has it, where an optional number is a list."""
    if parameter.kind == "str":
        words = [json.dumps(value or "")]
    elif parameter.in_cann.is_list:
        words = [len(value or ()), *(item + 0 for item in value or ())]
    else:
        words = [value + 0]
    return " ".join(map(str, (parameter.kind, int(parameter.in_cann.is_list), *words)))


node = functools.cache(Node)
