"""The statements that go between a node's context and the tiling's Arguments.

If every parameter is plain, a node has one tensor for each, and dslc_context.h serves.
Otherwise dslc_node.h finds each parameter's tensors.
"""

import re

from ..dtypes import INT32
from ..emit import cpp
from ..ir.unit import Unit
from ..limits import MAX_ITEMS
from ..names import Names
from ..parameters import Attribute, Tensor
from .definition import STORED, ge_type
from .job import Tested, dtypes_of, inputs, is_plain, outputs
from .shapes import inputs_decide_dtypes
from .text import braces

_VALID = "valid shape of up to 8 axes"


def read_arguments(tested: Tested, for_tiling: bool) -> list[cpp.Node]:
    """Fills `args`. Inference reads no more of outputs than it needs."""
    unit = tested.target.unit
    reads_outputs = for_tiling or not inputs_decide_dtypes(unit)
    made = {n: p for n, p in enumerate(outputs(unit)) if p.role == "out"}
    made = made if reads_outputs else {}
    nodes = _read_plain(tested, made) if is_plain(unit) else _read_any(unit, made)
    checks = range_checks(unit)
    checks += [
        (
            (f"args.{p.cpp_name}.given && " if p.optional else "")
            + f"args.{p.cpp_name}.data == nullptr",
            f"the values of `{p.name}` are not in host memory",
        )
        for p in unit.tensors
        if p.on_host and for_tiling
    ]
    misfits = (cpp.when(test, _refuse(why)) for test, why in checks)
    return [f"{tested.namespace}::Arguments args;", *nodes, *misfits]


def _read_plain(tested: Tested, made: dict[int, Tensor]) -> list[cpp.Node]:
    """Leaves out an attribute that no code looks at."""
    unit, program = tested.target.unit, tested.target.program
    code = program.files[f"{program.stem}_tiling.h"]
    reads = [
        cpp.call(
            "dslc::ReadTensor",
            f"context->GetInputDesc({number})",
            f"context->GetInputShape({number})",
            f"args.{p.cpp_name}",
        )
        for number, p in enumerate(inputs(unit))
    ]
    reads += [
        f"dslc::ReadDType(context->GetOutputDesc({number}), args.{p.cpp_name})"
        for number, p in made.items()
    ]
    reads += [
        _read_attribute(number, p)
        for number, p in enumerate(unit.attributes)
        if p.dtype == INT32 or re.search(rf"\bargs\.{p.cpp_name}\b", code)
    ]
    failure = _refuse(f"an argument is missing, or has no {_VALID}")
    any_fails = " || ".join(f"!{read}" for read in reads)
    return [cpp.when(any_fails, failure)] if reads else []


def _read_any(unit: Unit, made: dict[int, Tensor]) -> list[cpp.Node]:
    def tensor(function: str, number: int, p: Tensor) -> cpp.Node:
        read = cpp.call(function, "context", str(number), f"args.{p.cpp_name}")
        why = "is missing" if p.role == "out" else f"is missing, or has no {_VALID}"
        if p.on_host:
            why += " or no dtype that the host reads"
        if p.is_list:
            why = f"must be at most {MAX_ITEMS} tensors of one dtype"
            why += "" if p.role == "out" else f", each with a {_VALID}"
        return cpp.when(f"!dslc::{read}", _refuse(f"`{p.name}` {why}"))

    def attribute(number: int, p: Attribute) -> cpp.Node:
        why = "must be a list of at most one item" if p.is_wrapped else "is missing"
        return cpp.when(f"!{_read_attribute(number, p)}", _refuse(f"`{p.name}` {why}"))

    nodes = [
        tensor("ReadOptionalInput" if p.optional else "ReadInput", number, p)
        for number, p in enumerate(inputs(unit))
    ]
    nodes += [tensor("ReadOutputDType", *each) for each in made.items()]
    nodes += [attribute(*each) for each in enumerate(unit.attributes)]
    read = [*inputs(unit), *made.values()]
    if any(p.is_list for p in read):
        dtypes = braces(f"&args.{p.cpp_name}.dtype" for p in read)
        nodes.append(cpp.call("dslc::SettleDTypes", dtypes, _rows(unit, read)) + ";")
    return nodes


def _read_attribute(number: int, attribute: Attribute) -> str:
    function = "ReadText"
    if attribute.kind != "str":
        function = "ReadList" if attribute.in_cann.is_list else "ReadAttribute"
        function += f"<{STORED[attribute.kind]}>"
    place = "context->GetAttrs()", str(number)
    return cpp.call(f"dslc::{function}", *place, f"args.{attribute.cpp_name}")


def _rows(unit: Unit, tensors: list[Tensor]) -> str:
    rows = zip(*(dtypes_of(unit, p) for p in tensors), strict=True)
    return braces(braces(map(ge_type, row)) for row in dict.fromkeys(rows))


def range_checks(unit: Unit) -> list[tuple[str, str]]:
    """When to refuse `args`, and why: CANN holds every integer attribute in 64 bits."""
    numbers = {
        p.name: f"args.{p.cpp_name}{'.value' if p.is_wrapped else ''}"
        for p in unit.attributes
        if p.dtype == INT32
    }
    return [
        (f"{number} < INT32_MIN || {number} > INT32_MAX", f"`{name}` must fit int32")
        for name, number in numbers.items()
    ]


def _refuse(message: str) -> str:
    return f"return Refuse(context, {cpp.string(message)});"


def check_outputs(unit: Unit) -> list[cpp.Node]:
    def check(n: int, p: Tensor) -> cpp.Node:
        test = f"HasShapes(context, {n}, args.{p.cpp_name})"
        if is_plain(unit):
            test = f"HasShape(context->GetOutputShape({n}), args.{p.cpp_name}.shape)"
        if p.is_counted:
            test = f"HasRoom(context, {n}, args.{p.cpp_name})"
        what = "length and the shapes" if p.is_list else "shape"
        why = f"`{p.name}` does not have the {what} that the inputs give it"
        return cpp.when(f"!dslc::{test}", _refuse(why))

    return [check(*each) for each in enumerate(outputs(unit))]


def copied_shapes(
    unit: Unit, inference: list[cpp.Node], has_log: bool
) -> list[cpp.Node]:
    """All of inference, if it only gives each output the shape of an input."""
    given = [p.cpp_name for p in inputs(unit)]
    sources = {name: name for name in given}
    for line in cpp.render(inference[:-1]).splitlines():
        copy = re.fullmatch(r"args\.(\w+)\.shape = args\.(\w+)\.shape;", line)
        if not (copy and copy[2] in sources):
            return []
        sources[copy[1]] = sources[copy[2]]
    made = [p.cpp_name for p in outputs(unit)]
    if not (is_plain(unit) and sources.keys() >= set(made)):
        return []
    names = Names()
    read = {
        n: names.fresh(n, "Shape") for n in dict.fromkeys(map(sources.get, made)) if n
    }
    written = {name: names.fresh(name, "Shape") for name in made}
    log = 'OP_LOGE(context->GetNodeName(), "an argument is missing")'
    missing = " || ".join(
        f"{n} == nullptr" for n in (*read.values(), *written.values())
    )
    checked = cpp.call("OP_CHECK_IF", missing, log, "return ge::GRAPH_FAILED") + ";"
    return [
        *(
            f"const gert::Shape* {shape} = context->GetInputShape({given.index(name)});"
            for name, shape in read.items()
        ),
        *(
            f"gert::Shape* {shape} = context->GetOutputShape({number});"
            for number, shape in enumerate(written.values())
        ),
        checked if has_log else cpp.when(missing, _refuse("an argument is missing")),
        *(f"*{written[name]} = *{read[sources[name]]};" for name in made),
    ]


def write_shapes(unit: Unit) -> list[cpp.Node]:
    def write(n: int, p: Tensor) -> cpp.Node:
        test = f"WriteShapes(context, {n}, args.{p.cpp_name})"
        if is_plain(unit):
            test = f"WriteShape(args.{p.cpp_name}.shape, context->GetOutputShape({n}))"
        what = "another length, or no valid shapes" if p.is_list else "no valid shape"
        return cpp.when(f"!dslc::{test}", _refuse(f"the inputs give `{p.name}` {what}"))

    opened = (f"dslc::ForgetLength(args.{p.cpp_name}.shape);" for p in unit.counted)
    return [*opened, *(write(*each) for each in enumerate(outputs(unit)))]


def write_ranges(unit: Unit) -> list[cpp.Node]:
    def write(n: int, p: Tensor) -> cpp.Node:
        shorter = ", true" if p.is_counted else ""
        test = f"!dslc::WriteRanges(ranges, {n}, args.{p.cpp_name}{shorter})"
        return cpp.when(test, _refuse(f"the inputs give `{p.name}` no valid shape"))

    return [write(*each) for each in enumerate(outputs(unit))]


def copied_dtypes(unit: Unit) -> list[cpp.Node]:
    """All of inference, if each output has one dtype, or always that of one input."""
    if not is_plain(unit):
        return []
    given, nodes = [dtypes_of(unit, p) for p in inputs(unit)], []
    for number, dtypes in enumerate(dtypes_of(unit, p) for p in outputs(unit)):
        if len(set(dtypes)) == 1:
            value = ge_type(dtypes[0])
        elif dtypes in given:
            value = f"context->GetInputDataType({given.index(dtypes)})"
        else:
            return []
        nodes.append(f"context->SetOutputDataType({number}, {value});")
    return [*nodes, "return ge::GRAPH_SUCCESS;"]


def infer_dtypes(unit: Unit) -> list[cpp.Node]:
    """Where the inputs leave a choice, the graph must give the outputs' dtypes."""
    given, made = inputs(unit), outputs(unit)
    success = "return ge::GRAPH_SUCCESS;"
    if not is_plain(unit):
        arguments = "context", str(len(given)), _rows(unit, [*given, *made])
        return [cpp.when(cpp.call("dslc::InferDTypes", *arguments), success)]
    nodes: list[cpp.Node] = []
    rows = [
        dict(zip(unit.tensors, each.signature, strict=True))
        for each in unit.specialisations
    ]
    for row in rows:
        rivals = [other for other in rows if all(other[p] == row[p] for p in given)]
        tests = [
            f"context->GetInputDataType({n}) == {ge_type(row[p])}"
            for n, p in enumerate(given)
        ] + [
            f"context->GetOutputDataType({n}) == {ge_type(row[p])}"
            for n, p in enumerate(made)
            if any(other[p] != row[p] for other in rivals)
        ]
        sets = [
            f"context->SetOutputDataType({n}, {ge_type(row[p])});"
            for n, p in enumerate(made)
        ]
        nodes.append(cpp.when(" && ".join(tests) or "true", *sets, success))
    return nodes


def data_dependencies(unit: Unit) -> str:
    """Registers the inputs whose values a graph must bring to the host."""
    numbers = [number for number, p in enumerate(inputs(unit)) if p.on_host]
    return f".InputsDataDependency({braces(numbers)})" if numbers else ""
