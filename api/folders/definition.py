"""An operator's definition, as its `OpDef` has registered it for one chip."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from dslc.lowering.chips import CHIPS, Chip
from dslc.lowering.diagnostics import Span
from dslc.lowering.dtypes import ALL, DType
from dslc.lowering.ir.unit import Unit
from dslc.lowering.parameters import TYPES, Attribute, AttributeValue, Tensor
from dslc.lowering.program import Program

from ..errors import ArgumentError
from .layout import Layout, family_of

DTYPES = {dtype.acl: dtype for dtype in ALL}  # ge::DataType has ACL's numbers
# The formats that only name the axes, the plainest first.
FORMATS = {2: "ND", 0: "NCHW", 1: "NHWC", 30: "NCDHW", 27: "NDHWC", 47: "NCL"}
_ND = 2
_TYPES = {kind.graph: kind for kind in TYPES.values() if kind.graph}
_READERS: Mapping[str, Any] = {
    "bool": lambda text: text == "1",
    "int": int,
    "float": float,
    "str": str,
}


@attrs.frozen(kw_only=True)
class Port:
    """An input or an output."""

    name: str
    optional: bool
    is_list: bool
    dtypes: Sequence[int]
    formats: Sequence[int]
    combines: bool  # each of its dtypes goes with every row of the others
    follows: str  # the input whose dtype it has
    is_scalar: bool
    on_host: bool
    is_cleared: bool  # the framework zeroes it before the launch
    is_counted: bool  # the kernel reports its shape


class Row(NamedTuple):
    """A dtype and a format for each input, and then each output."""

    dtypes: tuple[DType, ...]
    formats: tuple[int, ...]


@attrs.frozen(kw_only=True)
class Definition:
    type: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: tuple[Attribute, ...]
    undecided: frozenset[str]  # the attributes for which it states no default
    rows: tuple[Row, ...]
    rows_left_out: int  # for a dtype or a format that dslc lacks
    kernel_file: str  # these two are empty unless it names them
    kernel_entry: str
    has_inference: bool
    tiling_bytes: int  # 0 unless it names a limit

    @property
    def ports(self) -> tuple[Port, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def counted(self) -> list[int]:
        """The positions of the outputs whose shapes the kernel reports."""
        return [at for at, port in enumerate(self.outputs) if port.is_counted]

    def as_program(self, layout: Layout) -> Program:
        """One that has parameters and no code. An output with an input's name is that
        input, in place."""
        span, written = _span(layout), {port.name for port in self.outputs}
        tensors: dict[str, tuple[int, Tensor]] = {}
        for at, port in enumerate(self.ports):
            is_input, is_written = at < len(self.inputs), port.name in written
            is_plain = port.is_list or is_written
            is_whole = all(row.dtypes[at].category == "int" for row in self.rows)
            items = TYPES["list[int]" if is_whole else "list[float]"]
            on_host = items if port.on_host and not is_plain else None
            tensor = Tensor(
                port.name,
                port.name,
                span,
                role="out" if not is_input else "inout" if is_written else "in",
                optional=port.optional and is_input,
                is_list=port.is_list,
                is_scalar=port.is_scalar and not is_plain and not on_host,
                on_host=on_host,
            )
            tensors.setdefault(port.name, (at, tensor))
        places, own = zip(*tensors.values(), strict=True)
        signatures = (tuple(row.dtypes[at] for at in places) for row in self.rows)
        name, parameters, chip = self.type, (*own, *self.attributes), layout.chip
        unit = Unit(
            name, name, True, name, name, "", "", span.file, chip, parameters, (), ()
        )
        return Program(
            *(name, name, "operator", name, f"{name}, from {layout.root}", chip),
            parameters,
            tuple(dict.fromkeys(signatures)),
            *((), {}, "", "", str, unit),
        )


def read_definition(operators: list[dict[str, Any]], layout: Layout) -> Definition:
    """From the driver's description."""
    facts = _chosen(operators, layout)
    config = _config(facts, layout.chip)
    if not facts["has_tiling"]:
        raise ArgumentError(
            f"no source in {layout.root / 'op_host'} registers a tiling function for "
            f"{facts['type']} on {layout.chip.family}; see its IMPL_OP_OPTILING"
        )
    inputs, outputs = (_ports(facts[s], config[s]) for s in ("inputs", "outputs"))
    inputs = tuple(
        attrs.evolve(port, on_host=port.on_host or bool(facts["host_inputs"] >> at & 1))
        for at, port in enumerate(inputs)
    )
    if not outputs:
        raise ArgumentError(f"the definition of {facts['type']} has no output")
    rows, left_out = _rows(facts["type"], (*inputs, *outputs))
    taken = {port.name for port in (*inputs, *outputs)}
    given = facts["attributes"]
    attributes = tuple(_attribute(each, taken, layout) for each in given)
    pairs = zip(attributes, given, strict=True)
    return Definition(
        type=facts["type"],
        inputs=inputs,
        outputs=outputs,
        attributes=attributes,
        undecided=frozenset(p.name for p, each in pairs if each["default"] is None),
        rows=rows,
        rows_left_out=left_out,
        kernel_file=config["file"],
        kernel_entry=config["entry"],
        has_inference=facts["has_inference"],
        tiling_bytes=facts["tiling_bytes"],
    )


def _chosen(operators: list[dict[str, Any]], layout: Layout) -> dict[str, Any]:
    types = {each["type"]: each for each in operators}
    if not types:
        raise ArgumentError(
            f"no source in {layout.root / 'op_host'} defines an operator with OP_ADD"
        )
    if layout.wanted in types or (layout.wanted is None and len(types) == 1):
        return types[layout.wanted or min(types)]
    raise ArgumentError(
        f"{layout.root} defines {', '.join(types)}; "
        f"name one, as in {layout.root.name}:{min(types)}"
    )


def _config(facts: dict[str, Any], chip: Chip) -> dict[str, Any]:
    """That of the chip's family, or else of another with its architecture."""
    configs = {family_of(each["family"]): each for each in facts["configs"]}
    for family in (chip.family, *(c.family for c in CHIPS if c.arch == chip.arch)):
        if family in configs:
            return dict(configs[family])
    served = ", ".join(configs) or "no AI core"
    raise ArgumentError(
        f"{facts['type']} is defined for {served}, and not for {chip.family}"
        + ("" if configs.keys() & {c.family for c in CHIPS} else "; dslc has none such")
    )


def _ports(common: list[Any], own: list[Any]) -> tuple[Port, ...]:
    return tuple({each["name"]: Port(**each) for each in (*common, *own)}.values())


def _rows(name: str, ports: Sequence[Port]) -> tuple[tuple[Row, ...], int]:
    """One for each combination of dtypes, in its plainest formats."""
    listed = [port for port in ports if not port.combines and not port.follows]
    count = max((len(port.dtypes) for port in listed), default=1)
    for port in listed:
        if len(port.dtypes) != count or not count:
            raise ArgumentError(
                f"in the definition of {name}, `{port.name}` has {len(port.dtypes)} "
                f"dtypes, and needs one for each of {count or 'its'} rows"
            )

    def choices(port: Port, row: int) -> list[tuple[int, int]]:
        numbers = port.dtypes if port.combines else port.dtypes[row : row + 1] or [-1]
        is_by_row = len(port.formats) == count and not port.combines
        formats = port.formats[row : row + 1] if is_by_row else port.formats or [_ND]
        plainest = next((each for each in FORMATS if each in formats), formats[0])
        return [(number, plainest) for number in numbers]

    names = [port.name for port in ports]
    found: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for row in range(count):
        for chosen in itertools.product(*(choices(port, row) for port in ports)):
            numbers = tuple(
                chosen[names.index(port.follows) if port.follows in names else at][0]
                for at, port in enumerate(ports)
            )
            found.setdefault(numbers, []).append(tuple(each for _, each in chosen))
    rows = []
    for numbers, options in found.items():
        plain = [each for each in options if FORMATS.keys() >= set(each)]
        if plain and DTYPES.keys() >= set(numbers):
            formats = max(plain, key=lambda each: each.count(_ND))
            rows.append(Row(tuple(DTYPES[number] for number in numbers), formats))
    if not rows:
        raise ArgumentError(
            f"each row of {name} has a dtype or a format that dslc lacks"
        )
    return tuple(rows), len(found) - len(rows)


def _attribute(facts: dict[str, Any], taken: set[str], layout: Layout) -> Attribute:
    name = facts["name"] + "_" * (facts["name"] in taken)
    if facts["type"] not in _TYPES:
        raise ArgumentError(f"the definition gives the attribute `{name}` no type")
    kind, texts = _TYPES[facts["type"]], facts["default"]
    default: AttributeValue = None
    if texts is not None:
        items = tuple(map(_READERS[kind.kind], texts))
        default = items if kind.is_list else items[0]
    elif facts["optional"]:
        default = () if kind.is_list else "" if kind.kind == "str" else 0
    return Attribute(name, name, _span(layout), kind, default=default)


def _span(layout: Layout) -> Span:
    return Span(str(layout.root), 1, 1, 1, "")
