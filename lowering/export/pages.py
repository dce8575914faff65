"""The README and the page of the aclnn interface, and what the design shares."""

import re
import shlex

from ..chips import CHIPS
from ..emit import cpp, entry
from ..emit.aclnn import aclnn_parameters, snake_name
from ..ir import host, scalars
from ..ir.scalars import Scalar
from ..limits import MAX_ITEMS
from ..names import plain
from ..parameters import Attribute, Parameter, Tensor
from .constraints import constraints
from .definition import page_name
from .docstring import described
from .examples import c_types, example
from .job import Job, dtypes_of
from .op_api import declarations, with_graph_only_passed
from .shapes import inputs_decide_dtypes
from .text import Value, as_text, bullets, fill, say, source_path, table

_BACKTICK = r"\140"  # as a C++ string escapes it
_FAMILIES = ("ascend950", "ascend910_93", "ascend910b")


def operator_readme(job: Job) -> str:
    return fill(job, "operator_readme.md", **shared_values(job))


def aclnn_page(job: Job) -> str:
    unit = job.unit if job.hides_graph_only else with_graph_only_passed(job.unit)
    rows = [
        (name, *_describe(job, parameter))
        for parameter, name in aclnn_parameters(unit).items()
    ]
    return fill(
        job,
        "aclnn_page.md",
        **shared_values(job) | {"parameters": table(job, "parameters", rows)},
        declarations=cpp.spaced([f"{each};"] for each in declarations(unit)),
        example=example(job),
    )


def routine_readme(job: Job) -> str:
    return fill(
        job,
        "routine_readme.md",
        **shared_values(job),
        Family=job.family.title(),
        family=job.family,
        example=example(job),
    )


def _notes(job: Job) -> dict[str, bool]:
    """Which of the general notes apply to this operator."""
    unit = job.unit
    takes_complex = unit.is_operator and any(
        dtype.category == "complex"
        for parameter in unit.tensors
        for dtype in dtypes_of(unit, parameter)
    )
    has_float = unit.is_operator and any(p.kind == "float" for p in unit.attributes)
    return {
        "has_complex": takes_complex,
        "float_attribute": has_float,
        "has_scalar": any(p.is_scalar for p in unit.tensors),
        "has_host_input": any(p.on_host for p in unit.tensors),
        "open_dtypes": unit.is_operator and not inputs_decide_dtypes(unit),
    }


def _function(job: Job) -> str:
    """The docstring, which dslc cannot translate, and room for what it lacks."""
    function, formula, _ = described(job.unit)
    is_foreign = job.language == "zh" and not re.search("[\u4e00-\u9fff]", function)
    return fill(
        job,
        "function.md",
        function=as_text(function),
        is_foreign=is_foreign,
        formula=formula,
    )


def shared_values(job: Job) -> dict[str, Value]:
    unit = job.unit
    served = set(job.families)
    if job.kind == "ops-blas":  # which builds a folder for every chip of its kind
        archs = {target.unit.chip.arch for target in job.targets}
        served = {chip.family for chip in CHIPS if chip.arch in archs}
    products = [(say(job, f), "√" if f in served else "×") for f in _FAMILIES]
    rows = [(plain(p.name), *_describe(job, p)) for p in unit.parameters]
    heading = "parameters" if unit.is_operator else "routine_parameters"
    if not unit.is_operator:
        rows.insert(
            0, ("handle", say(job, "in"), "aclblasHandle_t", say(job, "handle"))
        )
    return {
        "doc": _function(job),
        "products": table(job, "products", products),
        "parameters": table(job, heading, rows),
        "combinations": _combinations(job),
        "limits": fill(
            job, "limits.md", **_notes(job), checked=bullets(constraints(job))
        ),
        "repository": job.kind.removeprefix("ops-"),
        "category": job.category or ("activation" if job.kind == "ops-nn" else "math"),
        "soc": unit.chip.name,
        "soc_family": unit.chip.family,
        "memory_api": any(target.unit.shuns_registers for target in job.targets),
        "entry_source": shlex.quote(_entry_source(job)),
        "prototype": "" if unit.is_operator else [entry.routine_declaration(unit)],
    }


def _entry_source(job: Job) -> str:
    """How a command names the operator, in a file that may hold others."""
    file, function = source_path(job), job.unit.name
    return file if file.endswith(f"/{function}.py") else f"{file}:{function}"


def _describe(job: Job, parameter: Parameter) -> tuple[str, ...]:
    unit = job.unit
    if not unit.is_operator:
        role = "in" if parameter.role == "scalar" else parameter.role
        where = "on_device" if parameter.is_tensor else "on_host"
        where = "on_either" if parameter in unit.any_pointers else where
        note = _with_meaning(job, parameter, say(job, where))
        return say(job, role), c_types(unit)[parameter], note
    if isinstance(parameter, Tensor):
        dtypes = dict.fromkeys(dtypes_of(unit, parameter))
        names = say(job, "comma").join(map(page_name, dtypes))
        note = _with_meaning(job, parameter, _tensor_note(job, parameter))
        return say(job, parameter.role), note or say(job, "undescribed"), names, "ND"
    kind = snake_name(parameter.in_cann.graph).upper()
    note = _with_meaning(job, parameter, _attribute_note(job, parameter))
    return say(job, "scalar"), note, kind, "-"


def _with_meaning(job: Job, parameter: Parameter, note: str) -> str:
    """What the docstring says of a parameter comes before what the compiler knows."""
    meaning = as_text(described(job.unit).parameters.get(parameter.name, ""))
    if meaning and meaning[-1] not in ".。!！?？":
        meaning += "。" if re.search("[\u4e00-\u9fff]", meaning) else "."
    return f"{meaning}{'' if meaning.endswith('。') else ' '}{note.strip()}".strip()


def _tensor_note(job: Job, tensor: Tensor) -> str:
    shape = _shape(job, tensor) if tensor.role == "out" else ""
    shape += say(job, "counted_shape") if tensor.is_counted else ""
    if tensor.is_list:
        each = say(job, "each_tensor", shape) if shape else ""
        return say(job, "few_tensors", MAX_ITEMS) + each
    if tensor.is_scalar:
        note = say(job, "scalar_input")
    elif tensor.on_host:
        note = say(job, "host_input", f"acl{tensor.on_host.kind.title()}Array")
        note += say(job, "few_items", MAX_ITEMS)
    else:
        note = shape
    return note + say(job, "optional") if tensor.optional else note


def _attribute_note(job: Job, attribute: Attribute) -> str:
    default = attribute.default
    if default is None:
        note = say(job, "required" if attribute.is_required else "absent")
    else:
        shown = list(default) if isinstance(default, tuple) else default
        note = say(job, "default", _text(shown) if isinstance(shown, str) else shown)
        note += say(job, "absent_default") if attribute.optional else ""
    if attribute.choices:
        note += say(job, "choices", ", ".join(map(_text, attribute.choices)))
    if attribute.is_wrapped:
        note += say(job, "one_item")
    elif attribute.type.is_list:
        note += say(job, "few_items", MAX_ITEMS)
    return note + say(job, "graph_only") if attribute.graph_only else note


def _text(string: str) -> str:
    """As C++ writes it, in a code span."""
    return f"`{cpp.string(string).replace('`', _BACKTICK)}`"


def _shape(job: Job, parameter: Tensor) -> str:
    """An output's shape. Unless that is simple, a docstring says it better."""
    is_described = parameter.name in described(job.unit).parameters

    def in_words(statement: host.SetShape) -> str:
        leaves: list[Scalar] = list(statement.shape.walk())
        if statement.shape == scalars.shape():
            return say(job, "scalar_shape")
        extents = statement.shape.arguments
        if statement.shape.op == "shape" and all(each.is_constant for each in extents):
            return say(job, "fixed_shape", [each.value for each in extents])
        if any(
            each.op not in ("shape_of", "broadcast") or each.symbol in job.unit.homes
            for each in leaves
        ):
            line = statement.span.text.strip()
            return "" if is_described else say(job, "shaped_by", line)
        names = [f"`{each.symbol}`" for each in leaves if each.op == "shape_of"]
        key = "same_shape" if len(names) == 1 else "broadcast_shape"
        return say(job, key, ", ".join(names))

    homes = job.unit.homes
    found = (
        in_words(statement)
        for specialisation in job.unit.specialisations
        for statement in host.statements(specialisation.body)
        if isinstance(statement, host.SetShape)
        and homes.get(statement.parameter, statement.parameter) == parameter.name
    )
    ways = list(dict.fromkeys(found))
    if len(ways) > 1:
        return "" if is_described else "<br>".join([say(job, "one_of_shapes"), *ways])
    return "".join(ways)


def _combinations(job: Job) -> str:
    unit = job.unit
    rows = []
    for number, each in enumerate(unit.specialisations):
        keys = {v.key: None for v in unit.variants if v.signature == number}
        rows.append((*map(page_name, each.signature), ", ".join(map(str, keys)) or "-"))
    names = "|".join(plain(parameter.name) for parameter in unit.tensors)
    return table(job, "combinations", rows, names)
