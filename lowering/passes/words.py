"""Arithmetic on 64-bit integers that are held as two 32-bit words each.

The formulas are written once, for words of any kind. Operations on constant words
fold away, so a shift by 32 or a sum with a small number costs only what is left.
"""

from typing import NamedTuple

import attrs

from ..dtypes import INT32, UINT32
from ..ir import scalars
from ..ir.kernel import Form
from ..ir.scalars import Scalar, integer
from ..ir.tile import Immediate, Ref
from .assembler import Assembler, Operand, immediate, literal

_ALL_BITS = 2**32 - 1
_TOP = -(2**31)


@attrs.frozen
class Word:
    """An int32 operand. An operator on it emits the instructions for its result."""

    out: Assembler
    form: Form
    operand: Operand
    sign_of: Operand | None = None  # the word whose top bit fills this one

    @property
    def number(self) -> int | None:
        """Its value, if that is a constant."""
        operand = self.operand
        if isinstance(operand, Immediate) and operand.value.is_constant:
            return operand.value.whole
        return None

    @property
    def ref(self) -> Ref:
        return self.out.fill(self.operand, self.form)

    def like(self, operand: Operand | int) -> "Word":
        if isinstance(operand, int):
            operand = literal(operand, INT32)
        return Word(self.out, self.form, operand)

    def __add__(self, other: "Word") -> "Word":
        if 0 in (self.number, other.number):
            return other if self.number == 0 else self
        return self._on_host("+", other) or self._arithmetic("Add", other)

    def __sub__(self, other: "Word") -> "Word":
        if other.number == 0:
            return self
        if self.number == 0:
            return other * self.like(-1)
        return self._on_host("-", other) or self._arithmetic("Sub", other)

    def __mul__(self, other: "Word") -> "Word":
        if self.number is not None and other.number is not None:
            return self.like(self.number * other.number)
        if self.number == 0 or other.number == 1:
            return self
        if self.number == 1 or other.number == 0:
            return other
        return self._arithmetic("Mul", other)

    def __and__(self, other: "Word") -> "Word":
        if self.number == 0 or other.number == -1:
            return self
        if self.number == -1 or other.number == 0:
            return other
        return self._on_host("&", other) or self._bitwise("And", other)

    def __or__(self, other: "Word") -> "Word":
        if self.number == -1 or other.number == 0:
            return self
        if self.number == 0 or other.number == -1:
            return other
        return self._on_host("|", other) or self._bitwise("Or", other)

    def __xor__(self, other: "Word") -> "Word":
        if 0 in (self.number, other.number):
            return other if self.number == 0 else self
        return self._on_host("^", other) or self._bitwise("Xor", other)

    def __invert__(self) -> "Word":
        return self._on_host("^", self.like(-1)) or self._bitwise("Not")

    def up(self, count: Scalar) -> "Word":
        """Shifted left, by 0 to 32."""
        if count == scalars.ZERO or self.number == 0:
            return self
        if count == scalars.constant(32):
            return self.like(0)
        if self.number is not None and count.is_constant:
            return self.like(self.number << count.whole)
        return self.like(self.out.shift_left(self.form, self.ref, count))

    def down(self, count: Scalar | int, signed: bool = False) -> "Word":
        """Shifted right, by 0 to 32; if `signed`, by at most 31."""
        count = scalars.constant(count) if isinstance(count, int) else count
        if count == scalars.ZERO or self.number == 0:
            return self
        if count == scalars.constant(32):
            return self.like(0)
        if isinstance(self.operand, Immediate):
            bits = integer("&", self.operand.value, _ALL_BITS)
            if signed:
                bits = integer("+", integer("^", bits, -_TOP), _TOP)
            return self.like(immediate(integer(">>", bits, count), INT32))
        source = self.operand.viewed(INT32 if signed else UINT32)
        made = self.like(self.out.shift_right(self.form, source, count).viewed(INT32))
        is_sign = signed and count == scalars.constant(31)
        return attrs.evolve(made, sign_of=self.operand) if is_sign else made

    @property
    def sign(self) -> "Word":
        """-1 where its top bit is set, and 0 elsewhere."""
        return self if self.sign_of else self.down(31, signed=True)

    @property
    def flipped(self) -> "Word":
        """With the other top bit, which turns the unsigned order into the signed."""
        return self + self.like(_TOP)

    def _on_host(self, symbol: str, other: "Word") -> "Word | None":
        x, y = self.operand, other.operand
        if isinstance(x, Ref) or isinstance(y, Ref):
            return None
        return self.like(low_word(integer(symbol, x.value, y.value)))

    def _arithmetic(self, opcode: str, other: "Word") -> "Word":
        operands = self.operand, other.operand
        return self.like(self.out.arithmetic(opcode, self.form, *operands))

    def _bitwise(self, opcode: str, *others: "Word") -> "Word":
        operands = (each.operand for each in (self, *others))
        return self.like(self.out.bitwise(opcode, self.form, *operands))


class Pair(NamedTuple):
    low: Word
    high: Word

    @property
    def is_short(self) -> bool:
        """Whether it is known to be its low word, with that one's sign."""
        return self.high.sign_of == self.low.operand


def low_word(value: Scalar) -> Immediate:
    """The host keeps no more than these bits, so that its sums cannot overflow."""
    return immediate(integer("&", value, _ALL_BITS), INT32)


def add(x: Pair, y: Pair) -> Pair:
    low = x.low + y.low
    return Pair(low, x.high + y.high + _carry(x.low, y.low, low))


def subtract(x: Pair, y: Pair) -> Pair:
    low = x.low - y.low
    return Pair(low, x.high - y.high - _carry(low, y.low, x.low))


def _carry(a: Word, b: Word, total: Word) -> Word:
    """1 where `a + b`, which wrapped to `total`, passed 32 bits. The top bits tell."""
    if b.number == 0:
        return b
    if a.number == 0:
        return a
    a, b, total = (w if w.number is None else w.sign for w in (a, b, total))
    if a.number is not None:
        a, b = b, a
    if b.number == -1:
        return (a | ~total).down(31)
    if total.number == 0:
        return (a | b).down(31)
    return (a & b | (a | b) & ~total).down(31)


def multiply(x: Pair, y: Pair) -> Pair:
    """Mul keeps 32 bits, so the low words' product is made from 16-bit digits."""
    if (y.low.number, y.high.number) == (-1, -1):
        return subtract(Pair(x.low.like(0), x.low.like(0)), x)
    digit = x.low.like(0xFFFF)
    (a, b), (c, d) = ((word & digit, word.down(16)) for word in (x.low, y.low))
    first = b * c + (a * c).down(16)
    second = a * d + (first & digit)
    high = b * d + first.down(16) + second.down(16)
    return Pair(x.low * y.low, high + x.low * y.high + x.high * y.low)


def shift_left(x: Pair, count: Scalar) -> Pair:
    within, rest, past = _counts(count)
    return Pair(x.low.up(within), x.high.up(within) + x.low.down(rest).up(past))


def shift_right(x: Pair, count: Scalar, signed: bool) -> Pair:
    within, rest, past = _counts(count)
    low = x.low.down(within) + x.high.up(rest).down(past, signed)
    most = integer("minimum", count, 31) if signed else within
    return Pair(low, x.high.down(most, signed))


def _counts(count: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """How far a shift goes within a word, what that leaves of 32, and how far past."""
    within = integer("minimum", count, 32)
    return within, integer("-", 32, within), integer("-", count, within)
