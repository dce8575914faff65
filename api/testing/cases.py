"""A case: one call of an operator, described without its data."""

import enum
import math
from collections.abc import Mapping
from typing import Any

import attrs

from dslc.lowering.parameters import AttributeValue, element_name, parameter_name
from dslc.lowering.program import Program

from ..arrays import numpy_dtype
from ..calling.abi import Launch
from ..calling.binding import Placeholder, bind
from ..calling.calls import Call
from ..calling.describing import abridged
from ..loading.operators import Operator
from .fills import NULL, UNIFORM, Fill

Shape = tuple[int, ...]

# Where a routine's dl.AnyPtr scalars lie. If mixed, only the first is on the host.
POINTER_MODES = ("host", "device", "mixed")


class Status(enum.IntEnum):
    """aclblasStatus_t. For an operator, INVALID_VALUE stands for any refusal."""

    SUCCESS = 0
    NOT_INITIALIZED = 1
    ALLOC_FAILED = 2
    INVALID_VALUE = 3
    MAPPING_ERROR = 4
    EXECUTION_FAILED = 5
    INTERNAL_ERROR = 6
    NOT_SUPPORTED = 7
    ARCH_MISMATCH = 8
    HANDLE_IS_NULLPTR = 9
    INVALID_ENUM = 10
    UNKNOWN = 11


@attrs.frozen
class Tensor:
    """A tensor parameter. With no shape, it is as large as the call needs.

    An optional one is absent if its fill is NULL. The tensors of a list share all but
    their shapes. A dl.HostIn has only its dtype here, and its items among the scalars.
    """

    dtype: str
    fill: Fill = UNIFORM
    shape: Shape | None = None
    offset: int = 0  # elements past an aligned address
    in_place: str | None = None  # the input whose memory it is
    shapes: tuple[Shape, ...] | None = None  # of a list, in place of `shape`

    @property
    def each(self) -> tuple[Shape, ...]:
        """The shapes that are stated: none, one, or those of a list."""
        if self.fill == NULL:
            return ()
        return self.shapes or () if self.shape is None else (self.shape,)

    def in_words(self) -> str:
        types = [f"{self.dtype}{list(shape)}" for shape in self.each]
        return "".join(types) if self.shapes is None else abridged(types)


@attrs.frozen(kw_only=True)
class Case:
    """The arguments of a call, the chip that it runs on, and how it is judged."""

    name: str = ""
    description: str = ""
    scalars: Mapping[str, AttributeValue]
    tensors: Mapping[str, Tensor]
    seed: int = 0
    cores: int | None = None  # of a shrunk chip
    ub_bytes: int | None = None
    expect: Status = Status.SUCCESS
    pointer_mode: str = "host"  # one of POINTER_MODES
    mere_threshold: float = 0  # if not 0, the case is judged by MERE and MARE
    mare_multiplier: float = 0

    def with_scalars(self, changes: Mapping[str, AttributeValue]) -> "Case":
        if not changes:
            return self
        return attrs.evolve(self, scalars={**self.scalars, **changes})

    def with_tensors(self, **changes: Mapping[str, Any]) -> "Case":
        """Each keyword is a field of `Tensor`, with its new values by tensor name."""
        tensors = dict(self.tensors)
        for field, values in changes.items():
            for name, value in values.items():
                tensors[name] = attrs.evolve(tensors[name], **{field: value})
        return attrs.evolve(self, tensors=tensors)

    @property
    def in_place(self) -> dict[str, str]:
        """The input whose memory each written tensor is, where it is any."""
        return {name: t.in_place for name, t in self.tensors.items() if t.in_place}

    @property
    def longest_extent(self) -> int:
        shapes = (shape for tensor in self.tensors.values() for shape in tensor.each)
        return max((extent for shape in shapes for extent in shape), default=0)

    @property
    def has_null_handle(self) -> bool:
        """Only a null handle gives these statuses, so expecting one asks for it."""
        return self.expect in (Status.HANDLE_IS_NULLPTR, Status.NOT_INITIALIZED)

    @property
    def arguments(self) -> str:
        """The call in a few words."""
        types = {name: tensor.in_words() for name, tensor in self.tensors.items()}
        words = [f"{name}={text}" for name, text in types.items() if text]
        words += [f"{name}=null" for name, t in self.tensors.items() if t.fill == NULL]
        for name, value in self.scalars.items():
            shown = abridged(value, 8) if isinstance(value, tuple) else value
            words.append(f"{name}={shown}")
        words += [f"{name} on {source}" for name, source in self.in_place.items()]
        return " ".join(words)


Draft = tuple[str, Case]  # what a generated case is about, and the case


def on_chip_of(operator: Operator, case: Case) -> Operator:
    """The operator on the case's shrunk chip, if it has one."""
    changes: dict[str, Any] = {}
    if case.cores is not None:
        changes = {"cores": case.cores, "exact_cores": True}
    if case.ub_bytes is not None:
        changes["ub_bytes"] = case.ub_bytes
    return operator.on_platform(**changes) if changes else operator


def prepare(
    operator: Operator, case: Case, arrays: Mapping[str, object] | None = None
) -> Call:
    """The case's call on `arrays`, which are named as a call names them. If some are
    missing, it can be planned but not run."""
    operator, arrays = on_chip_of(operator, case), arrays or {}
    program = operator.program
    values: dict[str, object] = dict(case.scalars)
    for parameter in program.tensors:
        name, tensor = parameter.name, case.tensors[parameter.name]
        dtype = numpy_dtype(tensor.dtype)
        if parameter.on_host:
            continue
        if tensor.fill == NULL:
            values[name] = None
        elif element_name(name, 0) in arrays:
            values[name] = [a for n, a in arrays.items() if parameter_name(n) == name]
        elif name in arrays:
            values[name] = arrays[name]
        elif tensor.shapes is not None:
            values[name] = [Placeholder(dtype, shape) for shape in tensor.shapes]
        elif parameter.is_scalar:
            values[name] = 0
        elif not parameter.is_list:
            values[name] = Placeholder(dtype, tensor.shape)
    dtypes = {name: tensor.dtype for name, tensor in case.tensors.items()}
    stated = dtypes if program.kind == "operator" else None
    return operator.call(bind(program, (), values, stated))


def reduces(launch: Launch) -> bool:
    """Whether a result may depend on many elements of an input."""
    return any(kernel.reduces for kernel in launch.kernels)


def tiles_per_core(launch: Launch) -> int:
    """How often the first core's loop turns."""
    return tiles_before(launch, 0, max(launch.shares[0] - 1, 0)) + 1


def tiles_per_index(program: Program, launch: Launch) -> int:
    """How many tiles one index of the loop takes: several, if it is a long row."""
    if program.unit.has_steps:  # the operands are those of all steps
        return 1
    signature = program.signatures[launch.kernel.signature]
    dtypes = {p.name: d for p, d in zip(program.tensors, signature, strict=True)}
    elements = (
        o.count * o.width // dtypes[program.parameters[o.parameter].name].size
        for o in launch.operands
    )
    return math.ceil(max(elements, default=0) / max(launch.total * launch.tile, 1)) or 1


def tiles_before(launch: Launch, start: int, index: int) -> int:
    """How many tiles a core whose share begins at `start` ends before `index`."""
    step, period = launch.step, launch.period
    if not period or start // period == index // period:
        return (index - start) // step
    first = period - start % period  # no tile crosses a multiple of the period
    periods, rest = divmod(index - start - first, period)
    return math.ceil(first / step) + periods * math.ceil(period / step) + rest // step
