"""A whole program, written back in the staged form that its short form became."""

import itertools

from ..diagnostics import Code, error
from ..dtypes import DType
from ..interface import Parameter
from ..ir import host
from ..ir.unit import Unit
from . import python_scalars as python
from .python_kernel import StagedKernel, definition, indented
from .python_scalars import PythonNames, Unsayable

_ROLES = {"in": "In", "out": "Out", "inout": "InOut"}


def staged_source(unit: Unit) -> str:
    """Raises CompileError for a program that one staged loop cannot say."""
    try:
        return _Writer(unit).source()
    except Unsayable as reason:
        message = f"`{unit.name}` has no staged form: {reason}"
        help = (
            "`dslc compile --dump-ir` shows its sweeps, and the kernel file its stages"
        )
        raise error(Code.OUTSIDE_SUBSET, None, message, help) from None


class _Writer:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._parameter_names = [parameter.name for parameter in unit.parameters]
        self._globals = PythonNames(unit.name, "TypeVar", *self._parameter_names)
        self._kernels: dict[host.Launch, tuple[str, StagedKernel]] = {}
        self._definitions: list[list[str]] = []
        self._variables: dict[tuple[DType, ...], str] = {}

    def source(self) -> str:
        unit = self._unit
        self._write_kernels()
        parameters = [self._parameter(parameter) for parameter in unit.parameters]
        optional = [parameter.default is not None for parameter in unit.parameters]
        if optional != sorted(optional):
            parameters.insert(optional.index(True), "*")
        kind = "operator" if unit.is_operator else "routine"
        is_usual = unit.null_handle == "HANDLE_IS_NULLPTR"
        keyword = "" if is_usual else f', null_handle="{unit.null_handle}"'
        if c_types := {p.name: p.c_type for p in unit.tensors if p.c_type}:
            keyword += f", c_types={c_types}".replace("'", '"')
        decorator = f'@dl.{kind}("{unit.public_name}"{keyword})'
        entry = [
            decorator,
            *definition(unit.name, parameters),
            *indented(self._dispatch()),
        ]
        functions = "\n\n\n".join(map("\n".join, [*self._definitions, entry]))
        variables = ['T = TypeVar("T")'] if "[T]" in functions else []
        for column, name in self._variables.items():
            choices = ", ".join(map(_dtype, dict.fromkeys(column)))
            variables.append(f'{name} = TypeVar("{name}", {choices})')
        imports = ["import math"] if "math." in functions else []
        if variables:
            imports.append("from typing import TypeVar")
        head = [
            [f'"""{unit.public_name}, in the staged form."""'],
            imports,
            ["import dslc.dsl as dl"],
            variables,
        ]
        return "\n\n".join(map("\n".join, filter(None, head))) + f"\n\n\n{functions}\n"

    def _write_kernels(self) -> None:
        """Kernels that differ in their element type alone become one."""
        groups: dict[object, list[tuple[host.Launch, StagedKernel]]] = {}
        for specialisation in self._unit.specialisations:
            for launch in host.launches(specialisation.body):
                staged = StagedKernel(launch.kernel, generic=True)
                groups.setdefault(tuple(staged.lines(launch.kernel.name)), []).append(
                    (launch, staged)
                )
        for text, members in groups.items():
            launch, staged = members[0]
            if len({each.element for _, each in members}) == 1:
                staged = StagedKernel(launch.kernel, generic=False)
            wanted = launch.kernel.name
            if wanted == self._unit.name:
                wanted += "_kernel"
            name = self._globals.of(text, wanted)
            self._definitions.append(staged.lines(name))
            self._kernels |= {each: (name, written) for each, written in members}

    def _column(self, parameter: Parameter) -> tuple[DType, ...]:
        position = self._unit.tensors.index(parameter)
        return tuple(each.signature[position] for each in self._unit.specialisations)

    def _parameter(self, parameter: Parameter) -> str:
        if parameter.is_tensor:
            column = self._column(parameter)
            element = _dtype(column[0])
            if len(set(column)) > 1:
                wanted = parameter.name.upper()
                element = self._variables.setdefault(
                    column, self._globals.of(column, wanted)
                )
            return f"{parameter.name}: dl.{_ROLES[parameter.role]}[{element}]"
        kind = _dtype(parameter.dtype) if parameter.dtype else parameter.kind
        if parameter.any_pointer:
            kind = f"dl.AnyPtr[{kind}]"
        elif parameter.host_pointer or parameter.graph_only:
            kind = f"dl.{'HostPtr' if parameter.host_pointer else 'GraphOnly'}[{kind}]"
        default = (
            ""
            if parameter.default is None
            else f" = {python.number(parameter.default)}"
        )
        return f"{parameter.name}: {kind}{default}"

    def _dispatch(self) -> list[str]:
        """One branch for the signatures that have the same body."""
        unit = self._unit
        columns = {
            self._column(p): p
            for p in reversed(unit.tensors)
            if len(set(self._column(p))) > 1
        }
        bodies: dict[tuple[str, ...], list[int]] = {}
        for number, specialisation in enumerate(unit.specialisations):
            names = PythonNames(
                *self._parameter_names, *(name for name, _ in self._kernels.values())
            )
            for launch in host.launches(specialisation.body):
                read = (v for v in self._kernels[launch][1].arguments if not v.writable)
                names.views |= {view.shape: view for view in read if view.shape}
            bodies.setdefault(
                tuple(self._block(specialisation.body, names)), []
            ).append(number)
        combinations = len(list(itertools.product(*map(set, columns))))
        if len(bodies) == 1 and combinations == len(unit.specialisations):
            return list(next(iter(bodies)))
        lines: list[str] = []
        for body, numbers in bodies.items():
            tests = (
                " and ".join(
                    f"{p.name}.dtype == {_dtype(column[n])}"
                    for column, p in reversed(columns.items())
                )
                for n in numbers
            )
            lines += [
                f"{'elif' if lines else 'if'} {' or '.join(tests)}:",
                *indented(list(body)),
            ]
        if combinations > len(unit.specialisations):
            lines += ["else:", "    dl.require(False)"]
        return lines

    def _block(self, block: host.Block, names: PythonNames) -> list[str]:
        lines = [
            line for statement in block for line in self._statement(statement, names)
        ]
        return lines or ["pass"]

    def _statement(self, statement: host.Statement, names: PythonNames) -> list[str]:
        """What the compiler implies, it implies again, so that is left out."""
        match statement:
            case host.Assign(variable, value, implied=True) if value is not None:
                names.implied[variable] = value
            case host.Assign(variable, value) if value is not None:
                return [
                    f"{python.scalar(variable, names)} = {python.scalar(value, names)}"
                ]
            case host.Require(condition, message, implied=None):
                said = f", {message!r}" if message else ""
                return [f"dl.require({python.scalar(condition, names)}{said})"]
            case host.SetShape(parameter, shape, implied=False):
                return [f"{parameter}.shape = {python.scalar(shape, names)}"]
            case host.If(condition, then, otherwise):
                lines = [
                    f"if {python.scalar(condition, names)}:",
                    *indented(self._block(then, names)),
                ]
                rest = self._block(otherwise, names)
                if rest != ["pass"]:
                    lines += ["else:", *indented(rest)]
                return lines
            case host.Return():
                return ["return"]
            case host.Launch(key=key):
                name, staged = self._kernels[statement]
                arguments = [python.view(view, names) for view in staged.arguments]
                arguments += [python.scalar(scalar, names) for scalar in staged.scalars]
                if key is not None:
                    arguments.append(f"key={key}")
                return [f"{name}({', '.join(arguments)})"]
        return []


def _dtype(dtype: DType) -> str:
    return f"dl.{dtype}"
