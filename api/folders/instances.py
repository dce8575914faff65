"""Writes the instance of a kernel that a row of dtypes and a tiling key name."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from dslc.lowering.dtypes import DType
from dslc.runtime.translate import translate_unit

from ..errors import ArgumentError
from .definition import DTYPES, FORMATS, Definition, Row
from .layout import Layout, code_of, without_comments

# Where the vendor's build spells a dtype otherwise than `DType.cpp` does.
_TYPES = {"bool": "bool", "float64": "double"}
_TYPES |= {name: name for name in ("complex32", "complex64", "complex128")}
_ANY = 100_000_000  # from here up, a selected value stands for a parameter's own
_ENTRY = re.compile(r"__global__[^;{]*?\bvoid\s+(?:__\w+\s+)*(\w+)\s*\(")
_NEEDS_KEY = re.compile(r"TILING_KEY_VAR|constexpr\s*\(+\s*TILING_KEY_IS")
_LAUNCHER = """
#include "{file}"

extern "C" void dslcLaunch(uint32_t dslcBlocks, uint8_t* const* dslcArguments,
                           uint8_t* dslcWorkspace, int64_t* dslcCalls)
{{
    const auto dslcBlock = [=] {{
        ::AscendC::SetSysWorkspaceForce(dslcWorkspace);
        ::{entry}{template}({arguments});
        *dslcCalls += ::AscendC::GetSystemCycle();
    }};
    ::dslc_sim::Launch("{entry}", dslcBlock, dslcBlocks)();
}}
"""


class NoInstance(Exception):
    """The vendor's build would have no kernel for the key."""


class Instances:
    """Two calls get the same text unless the kernel can tell them apart."""

    def __init__(
        self, layout: Layout, definition: Definition, description: dict[str, Any]
    ) -> None:
        self._definition, self._description = definition, description
        snake = re.sub(
            r"(?<=[a-z\d])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", definition.type
        )
        stems = (definition.kernel_file, snake.lower(), layout.root.name)
        self.source = layout.kernel_source(stems)
        files = translate_unit(self.source, include_dirs=layout.include_dirs).files
        self._code = without_comments("\n".join(files.values()))
        self._words = set(re.findall(r"\w+", self._code))
        entries = _ENTRY.findall(code_of(self.source)) or _ENTRY.findall(self._code)
        if not entries:
            raise ArgumentError(f"{self.source} has no __global__ function")
        named = (name for name in (definition.kernel_entry, *stems) if name in entries)
        self.entry: str = next(named, entries[0])
        # Under an `#if` whose `#else` has none, the template is that of a unit test.
        head = rf"template\s*<(?:(?!#\s*else)[^;{{])*__global__[^;{{]*\b{self.entry}\b"
        self._is_template = bool(re.search(head, self._code))
        self._needs_key = bool(_NEEDS_KEY.search(self._code))

    def text(self, row: Row, key: int) -> str:
        """A source that exports `dslcLaunch`. Raises `NoInstance`."""
        macros = dict(self._macros(row))
        macros |= {"TILING_KEY_VAR": f"{key}UL"} if self._needs_key else {}
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        # After the tensors come any reported shapes, the workspace and the tiling data.
        count = len(self._definition.ports) + bool(self._definition.counted) + 2
        return "\n".join([*lines, *self._structs(key)]) + _LAUNCHER.format(
            file=self.source.name,
            entry=self.entry,
            template=self.template_arguments(key),
            arguments=", ".join(f"dslcArguments[{at}]" for at in range(count)),
        )

    def template_arguments(self, key: int) -> str:
        """In their brackets; nothing if the entry is no template."""
        fields = self._description["key_fields"]
        if not (fields and self._is_template):
            return ""
        values, rest = {}, key
        for field in fields:
            rest, value = divmod(rest, 1 << field["bits"])
            if field["kind"] == "listed":
                value = [*field["values"], None][min(value, len(field["values"]))]
            values[field["name"]] = value
        is_declared = not rest and None not in values.values()
        if not is_declared:
            raise NoInstance(f"ASCENDC_TPL_ARGS_DECL has no values for the key {key}")
        selections = self._description["keys_selected"]
        if selections and not any(_selects(each, values) for each in selections):
            given = ", ".join(f"{name} = {value}" for name, value in values.items())
            raise NoInstance(f"ASCENDC_TPL_SEL does not select the key {key} ({given})")
        words = (
            _type(DTYPES[value]) if f["kind"] == "type" and value in DTYPES else value
            for f, value in zip(fields, values.values(), strict=True)
        )
        return f"<{', '.join(map(str, words))}>"

    def _macros(self, row: Row) -> Iterator[tuple[str, object]]:
        seen = set()
        for port, dtype, form in zip(self._definition.ports, *row, strict=True):
            name = port.name.upper() + "_REF" * (port.name in seen)
            seen.add(port.name)
            for macro, value in (
                (f"DTYPE_{name}", _type(dtype)),
                (f"ORIG_DTYPE_{name}", dtype.acl),
                (f"FORMAT_{name}", f"FORMAT_{FORMATS[form]}"),
            ):
                if macro in self._words:
                    yield macro, value

    def _structs(self, key: int) -> list[str]:
        """For tiling data that the host declares by macros."""
        classes, name = dict(self._description["tiling_classes"]), self._definition.type
        default = classes.get(f"{name}_{key}", classes.get(name))
        if default is None:
            return []
        written: dict[str, str] = {}

        def write(struct: str) -> None:
            fields = self._description["tiling_fields"]
            members = [field for field in fields if field["owner"] == struct]
            if members and struct not in written:
                for member in members:
                    write(member["type"])
                body = " ".join(map(_member, members))
                written[struct] = f"struct alignas(8) {struct} {{ {body} }};"

        for struct in classes.values():
            write(struct)
        return [*written.values(), f"using DslcSimTilingData = {default};"]


def _member(field: dict[str, Any]) -> str:
    extent = f"[{field['count']}]" if field["count"] else ""
    return f"{field['type']} {field['name']}{extent};"


def _type(dtype: DType) -> str:
    return _TYPES.get(dtype.name, dtype.cpp)


def _selects(selection: Sequence[dict[str, Any]], values: dict[str, int]) -> bool:
    return all(
        values[each["name"]] in each["values"]
        or (each["kind"] != "listed" and max(each["values"]) >= _ANY)
        for each in selection
        if each["name"] in values
    )
