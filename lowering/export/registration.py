"""What registers an operator with CANN: definition, tiling, inference, kernel entry."""

import itertools

from ..dtypes import INT32, DType
from ..emit import cpp
from ..ir.unit import Unit
from ..names import Names, is_reserved, plain
from ..parameters import Parameter
from .job import Job, Number, attributes, dtypes_of, inputs, outputs
from .shapes import infer_shapes, inputs_decide_dtypes
from .text import braces, fill

# An attribute's type in a definition, and as a context stores it.
ATTRIBUTE_TYPES = {
    "bool": ("Bool", "bool"),
    "int": ("Int", "int64_t"),
    "float": ("Float", "float"),
}
HOST_PARTS = ("tiling", "shapes", "dtypes", "definition")


def type_name(dtype: DType) -> str:
    """As upstream's pages write it: FLOAT16, BF16, DOUBLE."""
    return dtype.acl_name.removeprefix("ACL_")


def ge_type(dtype: DType) -> str:
    return f"ge::DT_{type_name(dtype)}"


def literal(value: Number) -> str:
    """A scalar argument. Floats are 32-bit, as attributes and BLAS scalars are."""
    if isinstance(value, complex):
        return braces(map(literal, (value.real, value.imag)))
    if isinstance(value, float):
        return cpp.floating(value, "f" if abs(value) < 3.4e38 else "")
    return str(value).lower() if isinstance(value, bool) else cpp.integer(value)


def entry_name(job: Job) -> str:
    taken = is_reserved(job.name) or job.name == job.unit.namespace
    return f"{job.name}_entry" if taken else job.name


def host_source(job: Job, *parts: str) -> str:
    """A source with some of `HOST_PARTS`."""
    in_ops = "\n".join(_part(job, part) for part in parts if part != "tiling")
    texts = [_part(job, "tiling")] if "tiling" in parts else []
    texts += [f"namespace ops {{\n\n{in_ops}\n}}  // namespace ops"] if in_ops else []
    holds = {part: part in parts for part in HOST_PARTS}
    return fill(job, "op_host.cpp", **holds, parts="\n".join(texts))


def _part(job: Job, part: str) -> str:
    unit, template = job.unit, f"{part}.cpp"
    read = _read_arguments(unit, for_tiling=part == "tiling")
    if part == "tiling":
        checks, key = _check_outputs(unit), key_macro(job, None)
        return fill(job, template, read=read, check_outputs=checks, empty_key=key)
    if part == "shapes":
        return fill(job, template, read=read, write_shapes=_write_shapes(unit))
    if part == "dtypes":
        return fill(job, template, cases=_infer_dtypes(unit))
    return fill(
        job,
        template,
        parameters=_defined_parameters(unit),
        entry=entry_name(job),
        families=[
            f'this->AICore().AddConfig("{family}", config);'
            for family in job.target.families
        ],
    )


def shapes_header(job: Job) -> str:
    unit = job.unit
    unknown = [
        f"args.{p.cpp_name}.shape = dslc::UnknownRank();"
        for p in unit.tensors
        if p.role == "out"
    ]
    body = infer_shapes(unit)
    may_leave_open = "return nullptr;" in cpp.render(body[:-1])
    if may_leave_open:
        body = [*unknown, *body]
    function = cpp.function("inline const char* InferShapes", ["Arguments& args"], body)
    return fill(job, "shapes.h", function=[function])


def prototype(job: Job) -> str:
    unit = job.unit

    def tensor(word: str, parameter: Parameter) -> str:
        dtypes = dict.fromkeys(dtypes_of(unit, parameter))
        names = braces(f"DT_{type_name(dtype)}" for dtype in dtypes)
        return f".{word}({plain(parameter.name)}, TensorType({names}))"

    def attribute(parameter: Parameter) -> str:
        start = f"{plain(parameter.name)}, {ATTRIBUTE_TYPES[str(parameter.kind)][0]}"
        if parameter.default is None:
            return f".REQUIRED_ATTR({start})"
        return f".ATTR({start}, {literal(parameter.default)})"

    lines = [
        *(tensor("INPUT", p) for p in inputs(unit)),
        *(tensor("OUTPUT", p) for p in outputs(unit)),
        *map(attribute, attributes(unit)),
    ]
    return fill(job, "proto.h", doc=cpp.prose(unit.doc), parameters="\n".join(lines))


def _defined_parameters(unit: Unit) -> str:
    formats = braces(["ge::FORMAT_ND"] * len(unit.specialisations))
    lines = []
    for word, tensors in (("Input", inputs(unit)), ("Output", outputs(unit))):
        for parameter in tensors:
            lines += [
                f'this->{word}("{plain(parameter.name)}")',
                "    .ParamType(REQUIRED)",
                f"    .DataType({braces(map(ge_type, dtypes_of(unit, parameter)))})",
                f"    .Format({formats})",
                f"    .UnknownShapeFormat({formats})",
                "    .AutoContiguous();",
            ]
    for parameter in attributes(unit):
        default = parameter.default
        lines.append(
            f'this->Attr("{plain(parameter.name)}")'
            f".AttrType({'REQUIRED' if default is None else 'OPTIONAL'})"
            f".{ATTRIBUTE_TYPES[str(parameter.kind)][0]}"
            f"({'' if default is None else literal(default)});"
        )
    return "\n".join(lines)


def _read_arguments(unit: Unit, for_tiling: bool) -> list[cpp.Node]:
    """Fills `args` from a context. Inference reads no more of outputs than it needs."""
    reads = [
        cpp.call(
            "dslc::ReadTensor",
            f"context->GetInputDesc({number})",
            f"context->GetInputShape({number})",
            f"args.{p.cpp_name}",
        )
        for number, p in enumerate(inputs(unit))
    ]
    if for_tiling or not inputs_decide_dtypes(unit):
        reads += [
            f"dslc::ReadDType(context->GetOutputDesc({number}), args.{p.cpp_name})"
            for number, p in enumerate(outputs(unit))
            if p.role == "out"
        ]
    reads += [
        cpp.call(
            f"dslc::ReadAttribute<{ATTRIBUTE_TYPES[str(p.kind)][1]}>",
            "context->GetAttrs()",
            str(number),
            f"args.{p.cpp_name}",
        )
        for number, p in enumerate(attributes(unit))
    ]
    failure = _refuse("an argument is missing, or has no valid shape of up to 8 axes")
    any_fails = " || ".join(f"!{read}" for read in reads)
    checked = [cpp.when(any_fails, failure)] if reads else []
    misfits = (cpp.when(test, _refuse(why)) for test, why in range_checks(unit))
    return [f"{unit.namespace}::Arguments args;", *checked, *misfits]


def range_checks(unit: Unit) -> list[tuple[str, str]]:
    """When to refuse `args`, and why: CANN holds every integer attribute in 64 bits."""
    return [
        (
            f"args.{p.cpp_name} < INT32_MIN || args.{p.cpp_name} > INT32_MAX",
            f"`{p.name}` must fit int32",
        )
        for p in attributes(unit)
        if p.dtype == INT32
    ]


def _refuse(message: str) -> str:
    return f"return Refuse(context, {cpp.string(message)});"


def _check_outputs(unit: Unit) -> list[cpp.Node]:
    return [
        cpp.when(
            f"!dslc::HasShape(context->GetOutputShape({n}), args.{p.cpp_name}.shape)",
            _refuse(f"`{p.name}` does not have the shape that the inputs give it"),
        )
        for n, p in enumerate(outputs(unit))
    ]


def _write_shapes(unit: Unit) -> list[cpp.Node]:
    return [
        cpp.when(
            f"!dslc::WriteShape(args.{p.cpp_name}.shape, context->GetOutputShape({n}))",
            _refuse(f"the inputs give `{p.name}` no valid shape"),
        )
        for n, p in enumerate(outputs(unit))
    ]


def _infer_dtypes(unit: Unit) -> list[cpp.Node]:
    """Where the inputs leave a choice, the graph must give the outputs' dtypes."""
    given, made = inputs(unit), outputs(unit)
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
        test = " && ".join(tests) or "true"
        nodes.append(cpp.when(test, *sets, "return ge::GRAPH_SUCCESS;"))
    return nodes


def _empty_key(unit: Unit) -> int:
    """The framework launches even when there is nothing to do."""
    keys = unit.by_key()
    return next(key for key in itertools.count() if key not in keys)


def _key_macros(job: Job) -> dict[int, str]:
    """Macros, because the toolkit finds an entry's keys in its preprocessed text."""
    unit = job.unit
    words = {_empty_key(unit): "empty"}
    for key, (variant, *others) in unit.by_key().items():
        signature = unit.specialisations[variant.signature].signature
        shared = any(other.signature != variant.signature for other in others)
        dtypes = dict.fromkeys(dtype.name for dtype in signature if not shared)
        words[key] = "_".join(dtypes) or plain(variant.launch.kernel.name)
    names = list(words.values())
    for key, word in words.items():
        if names.count(word) > 1:
            words[key] = f"{word}_{key}"
    return {key: f"{job.name}_key_{words[key]}".upper() for key in sorted(words)}


def key_macro(job: Job, key: int | None) -> str:
    """The name of a key; for None, of the one that runs nothing."""
    return _key_macros(job)[_empty_key(job.unit) if key is None else key]


def keys_header(job: Job) -> str:
    macros = (f"#define {name} {key}" for key, name in _key_macros(job).items())
    return fill(job, "tiling_key.h", macros="\n".join(macros))


def kernel_entry(job: Job) -> str:
    unit, macros = job.unit, _key_macros(job)
    names = Names(*(p.cpp_name for p in unit.tensors))
    addresses = [p.cpp_name for p in inputs(unit)] + [
        p.cpp_name if p.role == "out" else names.fresh(p.cpp_name, "Out")
        for p in outputs(unit)
    ]
    data = names.fresh("tilingData")
    arguments = [*(p.cpp_name for p in unit.tensors), "workspace", data]
    keys = unit.by_key()

    def dispatch(some: list[int]) -> str:
        kinds = [
            f"KERNEL_TASK_TYPE({macros[key]}, KERNEL_TYPE_MIX_AIV_1_0);"
            for key in some
            if any(variant.schedule.synchronises for variant in keys[key])
        ]
        cases = [
            (
                f"TILING_KEY_IS({macros[key]})",
                [cpp.call(f"{unit.namespace}::Run<{macros[key]}>", *arguments) + ";"],
            )
            for key in some
        ]
        return cpp.render([*kinds, cpp.Branches(cases)])

    by_guard: dict[str, list[int]] = {}
    for key in sorted(keys):
        by_guard.setdefault(_guard(unit, key), []).append(key)
    groups = (
        f"#if {guard}\n{dispatch(some)}#endif\n" if guard else dispatch(some)
        for guard, some in by_guard.items()
    )
    # The toolkit reads the parameters' names from this text, so all of them stay.
    parameters = (f"GM_ADDR {name}" for name in (*addresses, "workspace", "tiling"))
    return fill(
        job,
        "entry.cpp",
        entry=entry_name(job),
        parameters=", ".join(parameters),
        data=data,
        empty_key=key_macro(job, None),
        dispatch="".join(groups),
    )


def _guard(unit: Unit, key: int) -> str:
    """When a build needs the key, for `#if`; empty if every build does."""
    macros = _dtype_macros(unit)

    def row(number: int) -> str:
        return " && ".join(
            f"{macro} == DT_{type_name(dtypes_of(unit, parameter)[number])}"
            for parameter, macro in macros.items()
        )

    own = dict.fromkeys(row(variant.signature) for variant in unit.by_key()[key])
    if all(row(number) in own for number in range(len(unit.specialisations))):
        return ""
    any_macro = next(iter(macros.values()))
    return " || ".join([f"!defined({any_macro})", *(f"({each})" for each in own)])


def _dtype_macros(unit: Unit) -> dict[Parameter, str]:
    """The toolkit's macros for the tensors whose dtype varies.

    It puts names in capitals, and adds _REF to an output that is an input too. A macro
    that two tensors would share is left out.
    """
    names = {p: plain(p.name).upper() for p in unit.tensors}
    defined = list(names.values())
    defined += [f"{names[p]}_REF" for p in outputs(unit) if p in inputs(unit)]
    return {
        p: f"ORIG_DTYPE_{name}"
        for p, name in names.items()
        if defined.count(name) == 1 and len(set(dtypes_of(unit, p))) > 1
    }
