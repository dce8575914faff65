"""What registers an operator with CANN: definition, tiling, inference, kernel entry."""

import itertools
from collections.abc import Callable, Sequence

from ..emit import cpp
from ..emit.kernel import entry_parameters
from ..ir.unit import Unit
from ..names import Names, is_reserved, plain
from ..parameters import Tensor
from . import contexts
from .definition import defined_parameters, type_name
from .job import Job, Tested, dtypes_of, inputs, is_plain, outputs
from .shapes import infer_shapes, support_header
from .text import fill

HOST_PARTS = ("tiling", "shapes", "dtypes", "definition")


def entry_name(job: Job) -> str:
    taken = is_reserved(job.name) or job.name == job.unit.namespace
    return f"{job.name}_entry" if taken else job.name


def host_source(job: Job, *parts: str) -> str:
    """A source with some of `HOST_PARTS`."""
    in_ops = "\n".join(_PARTS[part](job) for part in parts if part != "tiling")
    texts = [_tiling(job)] if "tiling" in parts else []
    texts += [f"namespace ops {{\n\n{in_ops}\n}}  // namespace ops"] if in_ops else []
    code = "\n".join(texts)
    support = ["dslc_context.h" if is_plain(job.unit) else "dslc_node.h"]
    support += ["dslc_ranges.h"] if job.unit.counted else []
    support += [support_header(infer_shapes(job.unit))] if "shapes" in parts else []
    return fill(
        job,
        "op_host.cpp",
        **{part: part in parts for part in HOST_PARTS},
        support=[f'#include "{name}"' for name in support] if "dslc::" in code else "",
        has_arguments="::Arguments" in code,
        refuses="Refuse(" in code,
        parts=code,
    )


def _tiling(job: Job) -> str:
    plans = (
        fill(
            job,
            "planning.cpp",
            tested,
            read=contexts.read_arguments(tested, for_tiling=True),
            check_outputs=contexts.check_outputs(job.unit),
            empty_key=key_macro(job, None),
        )
        for tested in job.tested
    )
    return fill(
        job,
        "tiling.cpp",
        **{f"plan{number}": plan for number, plan in enumerate(plans)},
        meets=any(t.unit.meets(key) for t in job.targets for key in t.unit.by_key()),
        dependencies=contexts.data_dependencies(job.unit),
    )


def _shapes(job: Job) -> str:
    unit, body = job.unit, infer_shapes(job.unit)
    if "return nullptr;" in cpp.render(body[:-1]):  # it may stop short of an output
        made = (p for p in unit.tensors if p.role == "out" and not p.is_list)
        body = [
            *(f"args.{p.cpp_name}.shape = dslc::UnknownRank();" for p in made),
            *body,
        ]
    arguments = [f"{job.tested[0].namespace}::Arguments& args"]
    return fill(
        job,
        "shapes.cpp",
        copies=contexts.copied_shapes(unit, body, job.in_repository),
        function=[cpp.function("static const char* InferShapes", arguments, body)],
        read=contexts.read_arguments(job.tested[0], for_tiling=False),
        write_shapes=contexts.write_shapes(unit),
        write_ranges=contexts.write_ranges(unit),
        dependencies=contexts.data_dependencies(unit),
    )


def _dtypes(job: Job) -> str:
    copies, cases = contexts.copied_dtypes(job.unit), contexts.infer_dtypes(job.unit)
    return fill(job, "dtypes.cpp", copies=copies, cases=cases)


def _definition(job: Job) -> str:
    return fill(
        job,
        "definition.cpp",
        parameters=defined_parameters(job.unit),
        entry=entry_name(job),
        families=[f'this->AICore().AddConfig("{f}", config);' for f in job.families],
    )


_PARTS = {"shapes": _shapes, "dtypes": _dtypes, "definition": _definition}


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


def built_namespace(job: Job) -> str:
    """That of the architecture for which a source is being compiled."""
    return f"{job.name}_arch" if len(job.targets) > 1 else job.unit.namespace


def kernel_entry(job: Job) -> str:
    unit = job.unit
    names = Names(*(p.cpp_name for p in unit.tensors))
    addresses = [p.cpp_name for p in inputs(unit)] + [
        p.cpp_name if p.role == "out" else names.fresh(p.cpp_name, "Out")
        for p in outputs(unit)
    ]
    addresses += ["outputShapes"] if unit.counted else []
    data = "tiling" if unit.has_steps else names.fresh("tilingData")
    # The toolkit reads the parameters' names from this text, so all of them stay.
    parameters = (f"GM_ADDR {name}" for name in (*addresses, "workspace", "tiling"))
    return fill(
        job,
        "entry.cpp",
        includes=included(job, lambda tested: [tested.kernel_file]),
        built=built_namespace(job),
        entry=entry_name(job),
        parameters=", ".join(parameters),
        data=data,
        empty_key=key_macro(job, None),
        dispatch=by_architecture([_dispatch(job, t.unit, data) for t in job.targets]),
    )


def by_architecture(texts: Sequence[str]) -> str:
    """Chooses, while compiling, between the text for A2 and that for the 950."""
    if len(set(texts)) == 1:
        return texts[0]
    a2, a950 = (text.rstrip("\n") for text in texts)
    test = "#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510"
    return f"{test}\n{a950}\n#else\n{a2}\n#endif\n"


def included(job: Job, paths: Callable[[Tested], list[str]]) -> str:
    """Includes the architecture's headers, and gives `built_namespace` its meaning."""
    texts = []
    for tested in job.tested:
        lines = [f'#include "{path}"' for path in paths(tested)]
        if len(job.targets) > 1:
            lines.append(f"namespace {built_namespace(job)} = {tested.namespace};")
        texts.append("\n".join(lines))
    return by_architecture(texts)


def _dispatch(job: Job, unit: Unit, data: str) -> str:
    macros, run = _key_macros(job), f"{built_namespace(job)}::Run"
    arguments = [*entry_parameters(unit), data]

    def dispatch(some: list[int]) -> str:
        kinds = [
            f"KERNEL_TASK_TYPE({macros[key]}, KERNEL_TYPE_MIX_AIV_1_0);"
            for key in some
            if unit.meets(key)
        ]
        cases = [
            (
                f"TILING_KEY_IS({macros[key]})",
                [cpp.call(f"{run}<{macros[key]}>", *arguments) + ";"],
            )
            for key in some
        ]
        return cpp.render([*kinds, cpp.Branches(cases)])

    by_guard: dict[str, list[int]] = {}
    for key in unit.by_key():
        by_guard.setdefault(_guard(unit, key), []).append(key)
    return "".join(
        f"#if {guard}\n{dispatch(some)}#endif\n" if guard else dispatch(some)
        for guard, some in by_guard.items()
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
