"""A compiled program.

Once built it also has a C interface, described in support/dslc_call.h, through which
Python plans and runs it.
"""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from .chips import Chip
from .dtypes import DType
from .interface import KernelFacts
from .ir.unit import Unit
from .parameters import Attribute, Parameter, Tensor


class Program(NamedTuple):
    """An operator or routine, compiled for one chip."""

    name: str  # of the Python function
    stem: str  # `name` as it starts file names; the C++ namespace is <stem>_op
    kind: Literal["operator", "routine"]
    public_name: str  # the operator type, or the routine's C function
    doc: str
    chip: Chip
    parameters: tuple[Parameter, ...]
    # Each accepted combination of dtypes, one for each tensor parameter, in order.
    signatures: tuple[tuple[DType, ...], ...]
    kernels: tuple[KernelFacts, ...]  # a launch's `variant` is an index into these
    files: Mapping[str, str]  # generated text by file name, support headers included
    main_file: str  # the one translation unit
    kernel_file: str  # the file whose comments point to source lines
    staged: Callable[[], str]  # prints the program in the staged form
    unit: Unit  # the IR that `files` were written from
    tuning_file: str | None = None  # where the kernels' choices are from

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.unit.tensors

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.unit.attributes

    @property
    def api_name(self) -> str:
        return self.unit.api_name
