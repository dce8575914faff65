"""One use of a folder's operator, as CANN's contexts describe it to host code."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.dtypes import DType
from dslc.lowering.parameters import Attribute, AttributeValue, Tensor, element_name
from dslc.lowering.program import Program

from ..arrays import convert, numpy_dtype
from ..calling.binding import Binding
from ..errors import ArgumentError
from .child import Word
from .definition import Definition, Port, Row

Shape = tuple[int, ...]
_UNDEFINED = 28  # ge::DT_UNDEFINED


class Slot(NamedTuple):
    """A tensor. An input and an output of one name are one memory."""

    name: str
    dtype: DType | None  # None leaves it to inference
    shape: Shape | None  # likewise
    values: NDArray[Any] | None = None  # if they are known before any data are made

    @property
    def size(self) -> int:
        return math.prod(self.shape or ())


@attrs.frozen(eq=False)
class Node:
    """A list has several slots, and an absent input none."""

    row: Row
    inputs: Sequence[Sequence[Slot]]
    outputs: Sequence[Sequence[Slot]]
    attributes: Sequence[AttributeValue]

    @property
    def slots(self) -> list[Slot]:
        return [slot for each in (*self.inputs, *self.outputs) for slot in each]

    @property
    def results(self) -> list[Slot]:
        return [slot for each in self.outputs for slot in each]

    def with_shapes(self, shapes: Sequence[Shape | None]) -> "Node":
        """For each of the `results`."""
        each = iter(shapes)
        outputs = [[s._replace(shape=next(each)) for s in own] for own in self.outputs]
        return attrs.evolve(self, outputs=outputs)

    def words(self, definition: Definition) -> Iterator[Word]:
        """As the driver reads a node."""
        ports = zip(definition.ports, self.row.formats, strict=True)
        for side in (self.inputs, self.outputs):
            yield len(side)
            for slots, (port, form) in zip(side, ports, strict=False):
                yield from (port.is_list, len(slots))
                for slot in slots:
                    yield from _slot_words(slot, form, port.on_host)
        yield len(self.attributes)
        for attribute, value in zip(
            definition.attributes, self.attributes, strict=True
        ):
            yield from (attribute.kind, attribute.type.is_list)
            yield from _value_words(value)
        yield len(definition.counted)


def file_of(name: str) -> str:
    """Of a slot, in the child's folder."""
    return f"{name.encode().hex()[:200]}.bin"


def _slot_words(slot: Slot, form: int, on_host: bool) -> Iterator[Word]:
    yield from (file_of(slot.name), slot.dtype.acl if slot.dtype else _UNDEFINED, form)
    yield from (len(slot.shape or ()), *(slot.shape or ()))
    if on_host and slot.values is not None:
        yield from (True, slot.values.tobytes())
    else:
        yield False


def _value_words(value: Any) -> list[Word]:
    if isinstance(value, str):
        return [value.encode()]
    return [len(value), *value] if isinstance(value, tuple) else [value]


def node_of(
    definition: Definition,
    program: Program,
    binding: Binding,
    arrays: Mapping[str, Any],
    lengths: Mapping[str, int],
) -> Node:
    """For a call of the folder's own program, or of another like it.

    Inputs go by their order, attributes by their names, and outputs by either.
    """
    reads = [p for p in program.tensors if p.role != "out"]
    writes = [p for p in program.tensors if p.role != "in"]
    by_name = {p.name: p for p in writes}
    if by_name.keys() == {port.name for port in definition.outputs}:
        writes = [by_name[port.name] for port in definition.outputs]
    dtypes = tuple(binding.dtypes[p.name] for p in (*reads, *writes))
    row = next((row for row in definition.rows if row.dtypes == dtypes), None)
    if row is None:
        raise ArgumentError(f"the definition has no row {', '.join(map(str, dtypes))}")

    def slots(parameter: Tensor, port: Port) -> list[Slot]:
        name, dtype = parameter.name, binding.dtypes[parameter.name]
        if parameter.on_host:
            if (items := binding.scalars[name]) is None:
                return []
            listed = np.array(items, parameter.on_host.kind)
            values = convert(listed, numpy_dtype(dtype.name))
            return [Slot(name, dtype, values.shape, values)]
        names = [name]
        if parameter.is_list:
            names = [element_name(name, at) for at in range(lengths[name])]
        given = {each: arrays.get(each) for each in names}
        return [
            Slot(each, dtype, getattr(array, "shape", None), _host_values(port, array))
            for each, array in given.items()
            if array is not None or parameter.role == "out"
        ]

    return Node(
        row,
        list(map(slots, reads, definition.inputs)),
        list(map(slots, writes, definition.outputs)),
        [
            as_cann_has_it(a, binding.scalars.get(a.name, a.default))
            for a in definition.attributes
        ],
    )


def _host_values(port: Port, array: Any) -> NDArray[Any] | None:
    return array if port.on_host and isinstance(array, np.ndarray) else None


def as_cann_has_it(attribute: Attribute, value: AttributeValue) -> AttributeValue:
    """CANN has an empty string or list for what is absent, and a list for a number
    that may be."""
    if attribute.type.is_list and not isinstance(value, tuple | str):
        return () if value is None else (value,)
    if attribute.kind == "str" and value is None:
        return ""
    is_text, is_list = isinstance(value, str), isinstance(value, tuple)
    if value is None or (is_text, is_list) != (
        attribute.kind == "str",
        attribute.type.is_list,
    ):
        raise ArgumentError(f"`{attribute.name}` must be {attribute.type.in_words}")
    return value
