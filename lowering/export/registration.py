"""What registers an operator with CANN: definition, tiling, inference, kernel entry."""

import itertools

from ..emit import cpp
from ..ir.unit import Unit
from ..names import Names, is_reserved, plain
from ..parameters import Tensor
from . import contexts
from .definition import defined_parameters, type_name
from .job import Job, dtypes_of, inputs, outputs
from .shapes import infer_shapes, support_header
from .text import Value, fill

HOST_PARTS = ("tiling", "shapes", "dtypes", "definition")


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
    values: dict[str, Value] = {
        "read": contexts.read_arguments(unit, for_tiling=part == "tiling"),
        "dependencies": contexts.data_dependencies(unit),
    }
    if part == "tiling":
        checks, key = contexts.check_outputs(unit), key_macro(job, None)
        return fill(job, template, **values, check_outputs=checks, empty_key=key)
    if part == "shapes":
        return fill(job, template, **values, write_shapes=contexts.write_shapes(unit))
    if part == "dtypes":
        return fill(job, template, cases=contexts.infer_dtypes(unit))
    return fill(
        job,
        template,
        parameters=defined_parameters(unit),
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
        if p.role == "out" and not p.is_list
    ]
    body = infer_shapes(unit)
    may_leave_open = "return nullptr;" in cpp.render(body[:-1])
    if may_leave_open:
        body = [*unknown, *body]
    function = cpp.function("inline const char* InferShapes", ["Arguments& args"], body)
    return fill(job, "shapes.h", function=[function], support=support_header(body))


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
    data = "tiling" if unit.has_steps else names.fresh("tilingData")
    arguments = [*(p.cpp_name for p in unit.tensors), "workspace", data]
    keys = unit.by_key()

    def dispatch(some: list[int]) -> str:
        kinds = [
            f"KERNEL_TASK_TYPE({macros[key]}, KERNEL_TYPE_MIX_AIV_1_0);"
            for key in some
            if unit.meets(key)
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


def _dtype_macros(unit: Unit) -> dict[Tensor, str]:
    """The toolkit's macros for the tensors whose dtype varies.

    It puts names in capitals, and adds _REF to an output that is an input too. A macro
    that two tensors would share is left out. So is that of an input which may be absent
    or an empty list, unless one list speaks for all the tensors.
    """
    names = {p: plain(p.name).upper() for p in unit.tensors}
    defined = list(names.values())
    defined += [f"{names[p]}_REF" for p in outputs(unit) if p in inputs(unit)]
    varying = [p for p in names if len(set(dtypes_of(unit, p))) > 1]
    named = [p for p in varying if defined.count(names[p]) == 1 and not p.optional]
    chosen = [p for p in named if not p.is_list]
    if not chosen and len({tuple(dtypes_of(unit, p)) for p in varying}) == 1:
        chosen = named[:1]
    return {p: f"ORIG_DTYPE_{names[p]}" for p in chosen}
