"""The tiling file: the author's host function, which fills a plan of launches."""

import itertools

from ..diagnostics import Span
from ..interface import Parameter
from ..ir import host, scalars
from ..ir.kernel import Access, Extent, Kernel, Succession
from ..ir.scalars import Scalar
from ..ir.unit import Unit, Variant
from ..passes.assembler import EXCHANGE_BYTES
from . import cpp
from .choices import choices_table, find_choice
from .names import camel
from .scalars import CPP_TYPES, ScalarWriter
from .tiling_data import TilingData

_PARAMETERS = ["const dslc::Platform& platform", "Arguments& args", "Plan& plan"]
# Named as a variable is, so that it hides none of the author's.
_TUNED = Scalar("variable", "int", value=("tuned", None))


def tiling_file(unit: Unit, data: TilingData, class_names: list[str]) -> list[cpp.Node]:
    operands = max(len(variant.machine.kernel.accesses) for variant in unit.variants)
    launches = max(_most_launches(each.body) for each in unit.specialisations)
    members = [
        f"{member_type(p)} {p.cpp_name}{' = {}' * (not p.is_tensor)};"
        for p in unit.parameters
    ]
    types: list[cpp.Node] = [
        f"using Launch = dslc::Launch<TilingData, {operands}>;",
        f"using Plan = dslc::Plan<Launch, {launches}>;",
    ]
    budgets = [
        _budget(variant, class_names[variant.number]) for variant in unit.variants
    ]
    return cpp.spaced(
        [
            [cpp.Block("struct Arguments", members, ";")],
            types,
            *budgets,
            *_functions(unit, data),
        ]
    )


def member_type(parameter: Parameter) -> str:
    if parameter.kind is None:
        return "dslc::Tensor"
    plain = (
        "dslc::Complex" if parameter.kind == "complex" else CPP_TYPES[parameter.kind]
    )
    return f"dslc::Optional<{plain}>" if parameter.host_pointer else plain


def _most_launches(block: host.Block) -> int:
    """The most launches on any path through a block."""
    most = 0
    for statement in reversed(block):
        if isinstance(statement, host.If):
            most = max(
                _most_launches(branch) + most * (not _returns(branch))
                for branch in (statement.then, statement.otherwise)
            )
        most += isinstance(statement, host.Launch)
    return most


def _returns(block: host.Block) -> bool:
    return bool(block) and isinstance(block[-1], host.Return)


def _budget_name(variant: Variant) -> str:
    return f"kVariant{variant.number}Budget"


def _budget(variant: Variant, class_name: str) -> list[cpp.Node]:
    needs = variant.budget
    buffers = [each.buffer for each in variant.machine.allocations]
    shares = ", ".join(
        f"{b.name} {f'{b.copies} x ' * (b.copies > 1)}{float(b.per_index):g}"
        for b in buffers
        if b.per_index
    )
    costs = "{" + ", ".join(f"{each:.3g}" for each in needs.costs) + "}"
    numbers = (f"{float(needs.bytes_per_index):.12g}", *map(str, needs[1:-2]), costs)
    fields = [
        f"/* {name[0]}{camel(name)[1:]} */ {number},"
        for name, number in zip(needs._fields[:-1], numbers, strict=True)
    ]
    return [
        *cpp.prose(f"{class_name}. Bytes of UB for each index: {shares or 'none'}."),
        cpp.Block(f"constexpr dslc::Budget {_budget_name(variant)} =", fields, ";"),
        *choices_table(variant),
    ]


def _functions(unit: Unit, data: TilingData) -> list[list[cpp.Node]]:
    doc = cpp.prose(
        "Fills `plan`, and gives each output of an operator its shape. "
        "Returns null, or why the call is refused."
    )
    bodies = [
        _Writer(unit, data).function_body(each.body) for each in unit.specialisations
    ]
    if not unit.is_operator:
        return [
            [*doc, cpp.function("inline const char* Tiling", _PARAMETERS, bodies[0])]
        ]
    functions: list[list[cpp.Node]] = []
    dispatch: list[cpp.Node] = []
    for specialisation, body in zip(unit.specialisations, bodies, strict=True):
        signature = specialisation.signature
        shown = signature[:1] if len(set(signature)) == 1 else signature
        name = "Tiling" + "".join(camel(dtype.name) for dtype in shown)
        functions.append(
            [cpp.function(f"inline const char* {name}", _PARAMETERS, body)]
        )
        pairs = zip(unit.tensors, signature, strict=True)
        test = " && ".join(
            f"args.{p.cpp_name}.dtype == dslc::k{camel(dtype.name)}"
            for p, dtype in pairs
        )
        dispatch.append(cpp.when(test, f"return {name}(platform, args, plan);"))
    refusal = 'return "the operator does not take this combination of dtypes";'
    return [
        *functions,
        [
            *doc,
            cpp.function(
                "inline const char* Tiling", _PARAMETERS, [*dispatch, refusal]
            ),
        ],
    ]


class _Writer:
    """Writes one specialisation."""

    def __init__(self, unit: Unit, data: TilingData) -> None:
        self._unit = unit
        self._data = data
        self._scalar = ScalarWriter(unit.parameters)

    def function_body(self, block: host.Block) -> list[cpp.Node]:
        for statement in host.statements(block):
            if isinstance(statement, host.Assign):
                self._scalar.declare(statement.variable)
        return self._block(block) + ["return nullptr;"] * (not _returns(block))

    def _block(self, block: host.Block) -> list[cpp.Node]:
        """Written last to first, so that a variable that nothing uses is left out."""
        written = [self._statement(statement) for statement in reversed(block)]
        return [node for nodes in reversed(written) for node in nodes]

    def _statement(self, statement: host.Statement) -> list[cpp.Node]:
        scalar = self._scalar
        match statement:
            case host.Assign(variable, value, mutable):
                if variable not in scalar.used:
                    return []
                kind, name = CPP_TYPES[variable.kind], scalar.declare(variable)
                if value is None:
                    return [f"{kind} {name} = {{}};"]
                return [
                    f"{'' if mutable else f'const {kind} '}{name} = {scalar(value)};"
                ]
            case host.Require(condition, message, span):
                text = span.text[span.column - 1 :][: span.width]
                refusal = _refusal(span, message or f"requires {text}")
                return [
                    (
                        refusal
                        if condition == scalars.FALSE
                        else cpp.when(scalar.negated(condition), refusal)
                    )
                ] * (condition != scalars.TRUE)
            case host.SetShape(parameter, shape):
                return [f"{scalar.argument(parameter)}.shape = {scalar(shape)};"]
            case host.If(condition, then, otherwise):
                last, first = self._block(otherwise), self._block(then)
                if len(last) == 1 and isinstance(last[0], cpp.Branches):
                    return [cpp.Branches([(scalar(condition), first), *last[0].cases])]
                cases = [(scalar(condition), first), *[("", last)] * bool(last)]
                return [cpp.Branches(cases)] if first or last else []
            case host.Return():
                return ["return nullptr;"]
            case _:
                return self._launch(statement)

    def _launch(self, launch: host.Launch) -> list[cpp.Node]:
        variants = self._unit.variants_of(launch)
        kernel, scalar = launch.kernel, self._scalar
        body: list[cpp.Node] = [f"Launch& launch = plan.Add({variants[0].key});"]
        accesses = kernel.accesses
        increments = variants[-1].machine.layout.increments
        for number, access in enumerate(accesses):
            parameter = access.view.parameter
            position = [p.name for p in self._unit.parameters].index(parameter)
            verb = "Reads" if number < len(kernel.loads) else "Writes"
            runs = self._runs(access, increments.get(access, access.view.step))
            body.append(
                cpp.call(
                    f"launch.{verb}", str(position), scalar.argument(parameter), runs
                )
                + ";"
            )
        views = [
            (a.view, number >= len(kernel.loads)) for number, a in enumerate(accesses)
        ]
        if any(
            a.parameter == b.parameter and a != b and (written or also)
            for (a, written), (b, also) in itertools.combinations(views, 2)
        ):
            message = "two views of one tensor overlap, and one is written"
            body.append(
                cpp.when(
                    "!launch.ViewsAreIndependent()", _refusal(launch.span, message)
                )
            )
        body += [_order_check(kernel, each) for each in kernel.successions]
        # A variant with a tuned count of buffers follows the one that it stands in for.
        layouts: list[list[Variant]] = []
        for variant in variants:
            layouts += [[]] * (not variant.buffers)
            layouts[-1].append(variant)
        body += _first_of([(self._condition(v[0]), self._layout(*v)) for v in layouts])
        work = _has_work(launch)
        guarded = (
            cpp.Block("", body)
            if work == scalars.TRUE
            else cpp.when(scalar(work), *body)
        )
        return [cpp.origin(launch.span), guarded]

    def _runs(self, access: Access, increment: Scalar | None) -> str:
        view, scalar = access.view, self._scalar
        assert view.shape is not None
        offset, size = scalar(view.offset), view.dtype.size
        count = scalars.size(view.shape)
        if increment is not None:
            return cpp.call(
                "dslc::Vector", offset, scalar(count), str(size), scalar(increment)
            )
        if view.pitch is not None:
            rows = scalars.size(scalars.subshape(view.shape, 0, -1))
            width, step = (
                scalars.integer("*", each, size)
                for each in (scalars.columns(view.shape), view.pitch)
            )
            return f"{{{offset}, {scalar(rows)}, {scalar(width)}, {scalar(step)}}}"
        group = access.form.multiple
        return cpp.call(
            "dslc::Dense",
            offset,
            scalar(scalars.integer("//", count, group)),
            str(size * group),
        )

    def _condition(self, variant: Variant) -> str:
        machine, holds = variant.machine, variant.machine.layout.condition
        if machine.layout.name != "short rows":
            return self._scalar(holds)
        fits = self._row_fits(variant)
        return fits if holds == scalars.TRUE else f"{self._scalar(holds)} && {fits}"

    def _row_fits(self, variant: Variant) -> str:
        columns = self._scalar(scalars.columns(variant.machine.kernel.loop.shape))
        row_align = str(variant.budget.row_align)
        return cpp.call(
            "dslc::RowFits", "platform", _budget_name(variant), columns, row_align
        )

    def _layout(self, usual: Variant, *tuned: Variant) -> list[cpp.Node]:
        cases = []
        for variant in tuned:
            tests = [f"{self._choice(variant)} != nullptr"]
            if variant.machine.layout.name == "short rows":
                tests.append(self._row_fits(variant))
            cases.append((" && ".join(tests), self._variant(variant)))
        return _first_of([*cases, ("", self._variant(usual))])

    def _choice(self, variant: Variant) -> str:
        loop = variant.machine.kernel.loop
        shared = scalars.subshape(loop.shape, 0, -1) if loop.kind == "rows" else None
        return find_choice(variant, self._scalar(scalars.size(shared or loop.shape)))

    def _variant(self, variant: Variant) -> list[cpp.Node]:
        machine, scalar = variant.machine, self._scalar
        fields, budget = self._data.fields[variant.number], _budget_name(variant)
        body: list[cpp.Node] = [f"launch.variant = {variant.number};"]
        body += ["launch.tiling.variant = launch.variant;"] * self._data.has_variant
        body.append(f"launch.maxTile = dslc::MaxTile(platform, {budget});")
        if machine.layout.name != "short rows":
            message = f"UB is too small for one tile ({machine.layout.name})"
            refusal = _refusal(machine.kernel.span, message)
            body.append(cpp.when("launch.maxTile == 0", refusal))
        body += self._split(variant, budget)
        accesses = machine.kernel.accesses
        values = {
            **{
                name: scalar(access.view.offset)
                for access, name in fields.offsets.items()
            },
            **{
                name: f"launch.StrideOf({accesses.index(access)})"
                for access, name in fields.strides.items()
            },
            **{
                name: scalar(access.view.pitch or scalars.ZERO)
                for access, name in fields.pitches.items()
            },
            **{
                name: f"static_cast<{dtype.cpp}>({scalar(value)})"
                for (value, dtype), name in fields.immediates.items()
            },
        }
        body += [f"launch.tiling.{name} = {value};" for name, value in values.items()]
        if machine.exchanges:
            body.append(
                f"plan.NeedWorkspace({len(machine.exchanges) * EXCHANGE_BYTES});"
            )
        return body

    def _split(self, variant: Variant, budget: str) -> list[cpp.Node]:
        layout, shape, scalar = (
            variant.machine.layout,
            variant.machine.kernel.loop.shape,
            self._scalar,
        )
        before: list[cpp.Node] = []
        how, arguments = "SplitTiles", [scalar(scalars.size(shape))]
        if layout.name == "broadcast":
            repeats = self._data.fields[variant.number].repeats
            shapes = ", ".join(scalar(layout.broadcasts[access]) for access in repeats)
            masks = ", ".join(f"&launch.tiling.{name}" for name in repeats.values())
            how, arguments = "SplitBoxes", [
                scalar(shape),
                f"{{{shapes}}}",
                f"{{{masks}}}",
                "launch.tiling.boxes",
            ]
        elif layout.name in ("short rows", "long rows"):
            columns = scalar(scalars.columns(shape))
            padded = cpp.call("dslc::PadRows", columns, str(variant.budget.row_align))
            before = [f"launch.tiling.rows = {padded};", *self._row_broadcasts(variant)]
            how = "SplitShortRows" if layout.name == "short rows" else "SplitLongRows"
            arguments = [
                scalar(scalars.size(scalars.subshape(shape, 0, -1))),
                "launch.tiling.rows",
            ]
        if layout.increments:
            budget = cpp.call("dslc::WithBursts", budget, "launch")
        platform = "platform"
        if variant.choices:
            following = cpp.call("dslc::Following", platform, self._choice(variant))
            platform = scalar.declare(_TUNED)
            before.append(f"const dslc::Platform {platform} = {following};")
        split = cpp.call(f"dslc::{how}", platform, budget, *arguments)
        return [*before, f"launch.tiling.split = {split};"]

    def _row_broadcasts(self, variant: Variant) -> list[cpp.Node]:
        shapes = variant.machine.layout.broadcasts
        if not shapes:
            return []
        target = self._scalar(variant.machine.kernel.loop.shape)
        lines: list[cpp.Node] = [f"launch.tiling.boxes = dslc::AxesOf({target});"]
        for access, name in self._data.fields[variant.number].repeats.items():
            axes = cpp.call("dslc::RepeatedAxes", self._scalar(shapes[access]), target)
            lines.append(f"launch.tiling.{name} = {axes};")
        return lines


def _first_of(cases: list[tuple[str, list[cpp.Node]]]) -> list[cpp.Node]:
    """The last case needs no test."""
    *others, (_, last) = cases
    return [cpp.Branches([*others, ("", last)])] if others else last


def _refusal(span: Span, message: str) -> str:
    return f"return {cpp.string(f'{cpp.place(span)}: {message[:400]}')};"


def _order_check(kernel: Kernel, succession: Succession) -> cpp.Node:
    """Refuses a call in which an access would miss the store before it."""
    store, later, is_read, span = succession
    accesses, loads = kernel.accesses, len(kernel.loads)
    numbers = accesses.index(store, loads), accesses.index(
        later, 0 if is_read else loads
    )
    first, second = (f"`{access.view.parameter}`" for access in (store, later))
    if first == second:
        how = "read after the other is" if is_read else "written after the other is"
        message = (
            f"two views of {first} overlap, and one is {how} written: use one view"
        )
    elif is_read:
        message = f"{first} and {second} overlap, and {second} is read after the store"
    else:
        message = f"{first} and {second} would overwrite each other"
    test = cpp.call("launch.StartTogether", *map(str, numbers))
    return cpp.when(test, _refusal(span, message))


def _has_work(launch: host.Launch) -> Scalar:
    """Nothing is launched for an empty tensor, unless a reduction of it is stored."""
    loop = launch.kernel.loop
    if all(
        store.access.form.extent is not Extent.ROW for store in launch.kernel.stores
    ):
        return scalars.compare(">", scalars.size(loop.shape), 0)
    if loop.kind == "whole":
        return scalars.TRUE
    return scalars.compare(">", scalars.size(scalars.subshape(loop.shape, 0, -1)), 0)
