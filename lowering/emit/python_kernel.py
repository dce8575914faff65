"""A kernel's IR, written back in the language's staged form."""

from collections import Counter

from ..dtypes import HALVES, DType, holds
from ..ir.kernel import Access, Extent, Kernel, Queue, Value, View
from ..ir.scalars import Scalar
from .python_scalars import PythonNames, number

_OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/"},
    **{"and": "&", "or": "|", "xor": "^", "left_shift": "<<", "right_shift": ">>"},
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="},
}
_LONGEST_EXPRESSION = 50  # characters; a longer one gets a line of its own
_INDEX = {"tiles": "tile", "rows": "row", "whole": "each"}


class StagedKernel:
    """With `generic`, the kernel's element type is written as T."""

    def __init__(self, kernel: Kernel, generic: bool) -> None:
        self._kernel = kernel
        self._generic = kernel.element if generic else None
        self._names = PythonNames()
        self._compute: list[str] = []
        self._texts: dict[Value, str] = {}
        self._atoms: set[Value] = set()
        views = [access.view for access in kernel.accesses] + list(kernel.loop.views)
        self.views = {view: self._names.of(view, view.name) for view in views}
        self.scalars: dict[Scalar, str] = {}
        self._index = self._names.of("index", _INDEX[kernel.loop.kind])
        self._body = self._loop()

    def lines(self, name: str) -> list[str]:
        parameters = [
            f"{text}: {self._annotation(view)}" for view, text in self.views.items()
        ]
        parameters += [
            f"{text}: {scalar.kind}" for scalar, text in self.scalars.items()
        ]
        return ["@dl.kernel", *definition(name, parameters), *indented(self._body)]

    def _dtype(self, dtype: DType) -> str:
        return "T" if dtype == self._generic else f"dl.{dtype}"

    def _annotation(self, view: View) -> str:
        read = any(load.access.view == view for load in self._kernel.loads)
        written = any(store.access.view == view for store in self._kernel.stores)
        role = "In" * (read or (view.readable and not written)) + "Out" * written
        return f"dl.{role or 'Out'}[{self._dtype(view.dtype)}]"

    def _loop(self) -> list[str]:
        kernel = self._kernel
        queues: list[str] = []

        def declare(owner: object, queue: Queue | None, dtype: DType) -> str:
            assert queue is not None
            name = self._names.of(owner, queue.name)
            queues.append(
                f"{name} = dl.queue({self._dtype(dtype)}, buffers={queue.buffers})"
            )
            return name

        copy_in, copy_out, fills = [], [], []
        for load in kernel.loads:
            name = self._texts[load.value] = declare(
                load.value, load.queue, load.value.dtype
            )
            self._atoms.add(load.value)
            copy_in.append(f"{name}[:] = {self._access(load.access)}")
        self._write_values()
        for store in kernel.stores:
            name = self._texts[store.value]
            if store.value.op != "load":
                name = declare(store.access, store.queue, store.value.dtype)
                fills.append(f"{name}[:] = {self._texts[store.value]}")
            copy_out.append(f"{self._access(store.access)} = {name}")
        stages = {
            "copy_in": copy_in,
            "compute": self._compute + fills,
            "copy_out": copy_out,
        }
        body = [
            line
            for stage, lines in stages.items()
            if lines
            for line in (f"with dl.{stage}:", *indented(lines))
        ]
        over = [self.views[view] for view in kernel.loop.views]
        over += [f"align={kernel.loop.align}"] * (kernel.loop.align > 1)
        head = f"for {self._index} in dl.{kernel.loop.kind}({', '.join(over)}):"
        return [*queues, head, *indented(body)]

    def _access(self, access: Access) -> str:
        single = f"{self._index}, 0" if self._kernel.loop.kind == "rows" else "()"
        indices = {Extent.TILE: self._index, Extent.ROW: single, Extent.COLUMN: ":"}
        return f"{self.views[access.view]}[{indices[access.form.extent]}]"

    def _write_values(self) -> None:
        kernel = self._kernel
        uses = Counter(operand for value in kernel.values for operand in value.operands)
        uses.update(store.value for store in kernel.stores)
        for value in kernel.values:
            if value.op == "load":
                continue
            text, is_atom = self._expression(value)
            is_long = len(text) > _LONGEST_EXPRESSION and any(
                value in v.operands for v in kernel.values
            )
            if value.op != "scalar" and (
                uses[value] > 1 or value in kernel.names or is_long
            ):
                name = self._names.of(
                    value, kernel.names.get(value, f"t{len(self._compute)}")
                )
                self._compute.append(f"{name} = {text}")
                text, is_atom = name, True
            self._texts[value] = text
            if is_atom:
                self._atoms.add(value)

    def _scalar(self, scalar: Scalar) -> str:
        if scalar.is_constant:
            return number(scalar.value)
        return self.scalars.setdefault(scalar, self._names.of(scalar, scalar.name))

    def _expression(self, value: Value) -> tuple[str, bool]:
        op, operands, dtype = value.op, value.operands, self._dtype(value.dtype)
        plain = [self._texts[each] for each in operands]
        inner = [
            f"({text})" if each not in self._atoms else text
            for each, text in zip(operands, plain, strict=True)
        ]
        if (
            len(operands) > 1
            and [each.op for each in operands[-2:]].count("scalar") == 1
        ):
            for at in (-2, -1):  # a number takes the type of the value beside it
                if operands[at].op == "scalar":
                    plain[at] = inner[at] = self._scalar(operands[at].detail)
        if op == "scalar":
            text = self._scalar(value.detail)
            if value.dtype in HALVES and not _holds(value.dtype, value.detail):
                return f"({text}).astype({dtype}, rounded=False)", True
            return f"{dtype}({text})", True
        if op.endswith("_shift"):
            inner.append(self._scalar(value.detail))
        if op in _OPERATORS:
            return f" {_OPERATORS[op]} ".join(inner), False
        if op in ("negative", "invert"):
            return ("-" if op == "negative" else "~") + inner[0], False
        if op == "cast" and operands[0].dtype != value.dtype:
            unrounded = ", rounded=False" * (not value.detail)
            return f"{inner[0]}.astype({dtype}{unrounded})", True
        if op in ("view", "cast"):  # a view as its own type rounds, and keeps a NaN
            return f"{inner[0]}.view({dtype})", True
        pattern = [str(value.detail)] * (op == "gather_mask")
        return f"dl.{op}({', '.join(plain + pattern)})", True


def _holds(dtype: DType, scalar: Scalar) -> bool:
    return scalar.is_constant and holds(dtype, scalar.value)


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def definition(name: str, parameters: list[str]) -> list[str]:
    line = f"def {name}({', '.join(parameters)}) -> None:"
    if len(line) <= 88:
        return [line]
    return [
        f"def {name}(",
        *indented([f"{each}," for each in parameters]),
        ") -> None:",
    ]
