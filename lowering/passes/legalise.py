"""Chooses instructions for values, exactly, from those that the chip has.

A value is asked for in one of two formats. *Stored*, it has its bits in GM. *Wide*, it
has the type that it computes in: float32, int32, int64, or a mask for bool.
"""

import contextlib
import math
from collections.abc import Callable, Iterator

from .. import dtypes
from ..dtypes import BFLOAT16, BOOL, FLOAT16, FLOAT32, INT16, INT32, INT64, UINT8, DType
from ..ir import scalars
from ..ir.instructions import OPCODES
from ..ir.kernel import REDUCTIONS, Extent, Form, Value
from ..ir.machine import Immediate, Ref, Register
from .assembler import Assembler, Operand, immediate, literal, storage, times

_ARITHMETIC = {
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"},
    **{"maximum": "Max", "minimum": "Min"},
}
_BITWISE = {"and": "And", "or": "Or", "xor": "Xor", "invert": "Not"}
_FUNCTIONS = {"sqrt": "Sqrt", "exp": "Exp", "log": "Ln"}
_ROUNDINGS = ("floor", "ceil", "trunc", "rint")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_MOVES = ("load", "view", "real", "imag", "complex")
# The low bits of these depend on the low bits of their operands alone.
_MODULAR = ("add", "subtract", "multiply", "negative", "left_shift", *_BITWISE)
_HALVES = (FLOAT16, BFLOAT16)
REDUCTION_NAMES = {"sum": "Sum", "max": "Max", "min": "Min"}


class Legaliser:
    """`load` gives a loaded value's register, in its stored format."""

    def __init__(
        self,
        assembler: Assembler,
        load: Callable[[Value], Ref],
        names: dict[Value, str],
    ) -> None:
        self.out = assembler
        self.names: dict[Register, str] = {}
        self._load = load
        self._value_names = names
        self._done: dict[tuple[str, Value, Form], Ref] = {}
        self._conditions: dict[tuple[Value, Form], tuple[Ref, bool]] = {}
        self._exact: dict[Value, bool] = {}

    def forget_tile(self) -> None:
        """A new pass over streamed data keeps only what has one value a row."""
        self._done = {k: v for k, v in self._done.items() if k[2].extent is Extent.ROW}
        self._conditions = {
            k: v for k, v in self._conditions.items() if k[1].extent is Extent.ROW
        }

    def set_reduced(self, value: Value, result: Ref) -> None:
        self._done["loose", value, Form(Extent.ROW)] = result
        if value in self._value_names:
            self.names[result.register] = self._value_names[value]

    def form_of(self, value: Value, otherwise: Form) -> Form:
        return self.actual(value.form) if value.form else otherwise

    def actual(self, form: Form) -> Form:
        """Where rows stream, a tile is a piece of one row, as a shared row is."""
        is_piece = self.out.streams and form.extent is Extent.COLUMN
        return Form(Extent.TILE, form.multiple) if is_piece else form

    @contextlib.contextmanager
    def working_on(self, value: Value) -> Iterator[None]:
        out, outer = self.out, (self.out.span, self.out.doing)
        source = value.operands[-1].dtype if value.operands else value.dtype
        if value.op not in ("load", "scalar") or not out.doing:
            out.span = value.span
            out.doing = f"`{value.op}` for {source}"
            if value.op == "cast":
                out.doing = f"cast from {source} to {value.dtype}"
        yield
        out.span, out.doing = outer

    def _once(
        self, how: str, value: Value, form: Form, make: Callable[[Value, Form], Ref]
    ) -> Ref:
        value = _unpaired(value)
        key = (how, value, form)
        if key in self._done:
            return self._done[key]
        with self.working_on(value):
            made = make(value, form)
        if value.op != "scalar":  # filling again is cheaper than keeping a buffer
            self._done[key] = made
        if value in self._value_names and self.form_of(value, form) == form:
            self.names.setdefault(made.register, self._value_names[value])
        return made

    def stored(self, value: Value, form: Form) -> Ref:
        return self._once("stored", value, form, self._stored)

    def wide(self, value: Value, form: Form) -> Ref:
        return self._once("wide", value, form, self._wide)

    def _loose(self, value: Value, form: Form) -> Ref:
        """Wide, except that a narrow integer's upper bits may be anything."""
        return self._once("loose", value, form, self._compute)

    def _computing_type(self, dtype: DType, op: str = "") -> DType:
        if dtype.category == "int" and (dtype.size < 4 or dtype.signed):
            return INT64 if dtype.size == 8 else INT32
        if dtype.category == "float" and dtype.size <= 4:
            return FLOAT32
        help, signed = "", f"x.view(dl.int{8 * dtype.size})"
        if op == "right_shift" and dtype == dtypes.UINT32:
            shifted = f"({signed} >> n & (1 << 32 - n) - 1).view(dl.uint32)"
            help = f"for n from 1 to 31, write `{shifted}`"
        elif dtype.category == "int" and op in (
            _MODULAR if dtype.size == 4 else _BITWISE
        ):
            help = f"`{signed}` gives the same bits: compute on it, and view that back"
        raise self.out.lacks(self.out.doing, help)

    # The stored format

    def _stored(self, value: Value, form: Form) -> Ref:
        out, op, dtype = self.out, value.op, value.dtype
        own = self.form_of(value, form)
        if dtype.category == "complex" and (op == "complex" or own != form):
            parts = value.operands if op == "complex" else _parts(value)
            return out.interleave(form, *(self.stored(part, form) for part in parts))
        if own != form:
            if dtype.size >= 4 or (dtype in _HALVES and self._is_exact(value)):
                return out.spread(self.stored(value, own), own)
        elif op == "load":
            return self._load(value)
        elif op == "view":
            viewed = value.operands[0]
            return self.stored(viewed, self.form_of(viewed, form)).viewed(
                storage(dtype)
            )
        elif op in ("real", "imag"):
            pairs = self.stored(value.operands[0], form)
            return out.gather_mask(
                pairs, 1 if op == "real" else 2, times(form, 2), form
            )
        elif op == "gather_mask" and self._is_exact(value):
            source = self.form_of(value.operands[0], form)
            return out.gather_mask(
                self.stored(value.operands[0], source), value.detail, source, form
            )
        elif op == "scalar" and (made := self._stored_scalar(value, form)):
            return made
        elif op == "where" and dtype.size > 1 and self._is_exact(value):
            if dtype.size == 2 or dtype not in (FLOAT32, INT32):
                mask = self._condition(value.operands[0], form)
                return out.select(
                    form, *mask, *(self.stored(x, form) for x in value.operands[1:])
                )
        elif op == "cast" and dtype in _HALVES:
            if value.operands[0].dtype == dtype:
                return self.stored(value.operands[0], form)
            return out.cast(
                form, self._convert(value.operands[0], FLOAT32, form), dtype
            )
        elif made := self._native(value, form):
            return made
        if dtype == BOOL:
            return out.cast(
                form,
                out.mask_to_number(form, *self._condition(value, form), FLOAT16),
                UINT8,
            )
        return out.cast(form, self.wide(value, form), dtype)

    def _stored_scalar(self, value: Value, form: Form) -> Ref | None:
        dtype, bits = value.dtype, value.detail
        if dtype.category == "float" and dtype != FLOAT32:
            if not bits.is_constant:
                return None
            number = bits.value
            if dtype in _HALVES:  # by way of float32, as a run-time scalar goes
                number = dtypes.round_to(number, FLOAT32)
            bits = scalars.constant(dtypes.bits_of(number, dtype))
        if dtype.size == 1 or dtype == FLOAT32:
            return None
        if dtype.size == 8:
            return self.out.fill_wide(form, bits, storage(dtype))
        word = immediate(bits, dtype if dtype.category == "int" else dtypes.UINT16)
        return self.out.fill(word, form).viewed(dtype)

    def _is_exact(self, value: Value) -> bool:
        """Whether a value loses nothing in its stored format."""
        value = _unpaired(value)
        if value not in self._exact:
            op, dtype = value.op, value.dtype
            if dtype not in _HALVES or op in _MOVES:
                exact = True
            elif op == "scalar":
                number = value.detail.value
                exact = value.detail.is_constant and (
                    math.isnan(number) or dtypes.round_to(number, dtype) == number
                )
            elif op == "cast":
                exact = bool(value.detail)
            else:
                picks = (
                    "where",
                    "gather_mask",
                    "negative",
                    "abs",
                    "maximum",
                    "minimum",
                )
                exact = op in picks and all(map(self._is_exact, value.operands))
            self._exact[value] = exact
        return self._exact[value]

    def _native(self, value: Value, form: Form) -> Ref | None:
        """One 16-bit instruction, where it gives the bits that float32 or int32 would.

        A sum or a product of two 16-bit floats that is rounded to float32 first still
        rounds to the same 16 bits. Div and Sqrt are not rounded correctly.
        """
        op, dtype, out = value.op, value.dtype, self.out
        if dtype not in (*_HALVES, INT16) or not all(
            map(self._is_exact, value.operands)
        ):
            return None
        if any(self.form_of(x, form) != form for x in value.operands):
            return None
        if op == "negative" and dtype != INT16:
            return out.flip_sign(form, self.stored(value.operands[0], form))
        if op == "abs" and dtype == FLOAT16:
            return out.emit("Abs", dtype, form, self.stored(value.operands[0], form))
        if op not in _ARITHMETIC or op == "divide":
            return None
        if not OPCODES[_ARITHMETIC[op]].takes(dtype, out.chip.arch):
            return None
        x, y = (
            (
                immediate(x.detail, dtype)
                if x.op == "scalar" and dtype != BFLOAT16
                else self.stored(x, form)
            )
            for x in value.operands
        )
        return out.arithmetic(_ARITHMETIC[op], form, x, y)

    # The wide format

    def _wide(self, value: Value, form: Form) -> Ref:
        if value.dtype == BOOL:
            mask, inverted = self._condition(value, form)
            return self.out.bitwise("Not", form, mask) if inverted else mask
        own = self.form_of(value, form)
        if own != form:
            return self.out.spread(self.wide(value, own), own)
        made = self._loose(value, form)
        is_narrow = value.dtype.category == "int" and value.dtype.size < 4
        if is_narrow and value.op in (*_MODULAR, "abs", "sum"):
            return self.out.wrap(form, made, value.dtype)
        return made

    def _operand(self, value: Value, form: Form, modular: bool = False) -> Operand:
        """Wide, or an immediate."""
        source = value
        while source.op == "cast" and source.operands[0].dtype.category == "float":
            if source.dtype != FLOAT32 and (
                source.detail or source.dtype not in _HALVES
            ):
                break
            source = source.operands[0]
        if source.op == "scalar":
            return immediate(source.detail, self._computing_type(source.dtype))
        if modular and self.form_of(value, form) == form:
            return self._loose(value, form)
        return self.wide(value, form)

    def _compute(self, value: Value, form: Form) -> Ref:
        out, op = self.out, value.op
        dtype = self._computing_type(value.dtype, op)
        if op == "scalar" and dtype != INT64:
            return out.fill(immediate(value.detail, dtype), form)
        rounds = op == "cast" and value.dtype in _HALVES and value.detail
        if (
            op in (*_MOVES, "scalar")
            or rounds
            or (op == "gather_mask" and self._is_exact(value))
        ):
            return out.cast(form, self.stored(value, form), dtype)
        first = value.operands[0]
        if op == "cast":
            return self._convert(first, value.dtype, form)
        if op == "gather_mask":
            source = self.form_of(first, form)
            return out.gather_mask(self.wide(first, source), value.detail, source, form)
        if op in REDUCTIONS:
            return out.reduce_rows(
                REDUCTION_NAMES[op], self.wide(first, Form(Extent.TILE))
            )
        if op == "where":
            if dtype == INT64:
                return self.stored(value, form)
            mask = self._condition(first, form)
            return out.select(
                form, *mask, *(self._operand(x, form) for x in value.operands[1:])
            )
        operands = [self._operand(x, form, op in _MODULAR) for x in value.operands]
        if op in _ARITHMETIC:
            return out.arithmetic(_ARITHMETIC[op], form, *operands)
        if op in _BITWISE:
            return out.bitwise(_BITWISE[op], form, *operands)
        return self._unary(value, out.fill(operands[0], form), form)

    def _unary(self, value: Value, x: Ref, form: Form) -> Ref:
        out, op, dtype = self.out, value.op, x.dtype
        if op in _FUNCTIONS:
            return out.emit(_FUNCTIONS[op], dtype, form, x)
        if op in _ROUNDINGS:
            return out.round(form, x, f"CAST_{op.upper()}")
        if op == "left_shift":
            return out.shift_left(form, x, value.detail)
        if op == "right_shift":
            return out.shift_right(form, x, value.detail)
        if dtype == FLOAT32:
            return (
                out.flip_sign(form, x)
                if op == "negative"
                else out.emit("Abs", dtype, form, x)
            )
        negated = out.arithmetic("Mul", form, x, literal(-1, dtype))
        return negated if op == "negative" else out.arithmetic("Max", form, x, negated)

    def _convert(self, source: Value, target: DType, form: Form) -> Ref:
        """`source` as `target`, in the wide format. Integers truncate and saturate."""
        out, wide = self.out, self._computing_type(target)
        if source.dtype == BOOL:
            number = out.mask_to_number(
                form, *self._condition(source, form), INT32 if wide == INT64 else wide
            )
            return out.cast(form, number, wide)
        self._computing_type(source.dtype)
        direct = source.dtype in (dtypes.INT8, UINT8, INT16) and source.op in _MOVES
        x = (
            self.stored(source, form)
            if direct and wide == FLOAT32
            else self.wide(source, form)
        )
        x = out.cast(form, x, wide)
        if target.category == "int" and target.size < 4:
            low, high = target.limits
            least, most = (
                source.dtype.limits
                if source.dtype.category == "int"
                else (low - 1, high + 1)
            )
            if least < low:
                x = out.arithmetic("Max", form, x, literal(low, wide))
            if most > high:
                x = out.arithmetic("Min", form, x, literal(high, wide))
        return x

    # Masks

    def _condition(self, value: Value, form: Form) -> tuple[Ref, bool]:
        """A bool value's mask, and whether that holds its opposite."""
        if (value, form) not in self._conditions:
            with self.working_on(value):
                self._conditions[value, form] = self._test(value, form)
        return self._conditions[value, form]

    def _test(self, value: Value, form: Form) -> tuple[Ref, bool]:
        out, op, own = self.out, value.op, self.form_of(value, form)
        if own != form:
            ones = out.mask_to_number(own, *self._condition(value, own), FLOAT32)
            return out.compare("GT", form, out.spread(ones, own), literal(0, FLOAT32))
        if op == "scalar":
            return out.uniform_mask(form, value.detail), False
        if op == "invert":
            mask, inverted = self._condition(value.operands[0], form)
            return mask, not inverted
        if op in _BITWISE:
            return (
                out.bitwise(
                    _BITWISE[op], form, *(self.wide(x, form) for x in value.operands)
                ),
                False,
            )
        if op == "where":
            chosen, x, y = (self.wide(each, form) for each in value.operands)
            rest = out.bitwise("And", form, out.bitwise("Not", form, chosen), y)
            return (
                out.bitwise("Or", form, out.bitwise("And", form, chosen, x), rest),
                False,
            )
        if op in _COMPARISONS:
            return out.compare(op.upper(), form, *self._comparands(value, form))
        number = out.cast(form, self.stored(value, form), FLOAT16)
        return out.compare("GT", form, number, literal(0, FLOAT16))

    def _comparands(self, value: Value, form: Form) -> tuple[Operand, Operand]:
        x, y = (self._operand(each, form) for each in value.operands)
        small = (
            isinstance(y, Immediate)
            and y.value.is_constant
            and abs(y.value.value) < 2**31 - 1
        )
        if (
            x.dtype == INT64
            and isinstance(x, Ref)
            and isinstance(y, Immediate)
            and small
        ):
            # The cast saturates, which keeps the order, and works on A2 too.
            return self.out.cast(form, x, INT32), Immediate(y.value, INT32)
        return x, y


def _unpaired(value: Value) -> Value:
    """A part of a complex value that was made from its parts."""
    while value.op in ("real", "imag") and value.operands[0].op == "complex":
        value = value.operands[0].operands[value.op == "imag"]
    return value


def _parts(value: Value) -> tuple[Value, ...]:
    part = value.dtype.part
    return tuple(
        Value(op, part, value.form, (value,), None, value.span)
        for op in ("real", "imag")
    )
