"""The typing rules of values, and the one place that makes their nodes.

Equal operations are made once, so common subexpressions are computed once. Complex
arithmetic becomes arithmetic on the parts here.
"""

from typing import Any

from .. import dtypes
from ..diagnostics import Code, CompileError, Span, error
from ..dtypes import BOOL, DType
from ..ir import scalars
from ..ir.kernel import Access, Extent, Form, Value
from ..ir.scalars import Scalar
from . import numbers
from .host_code import HostCode
from .things import Choice, ComplexScalar, Thing, is_number, mismatch

_NAMES = {
    **{"+": "add", "-": "subtract", "*": "multiply", "/": "divide"},
    **{"&": "and", "|": "or", "^": "xor", "<<": "left_shift", ">>": "right_shift"},
    **{"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"},
}
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_COMMUTATIVE = ("add", "multiply", "and", "or", "xor", "eq", "ne")
_CATEGORIES = {
    **dict.fromkeys(("add", "subtract", "multiply"), "int float complex"),
    **dict.fromkeys(("and", "or", "xor", "invert"), "bool int"),
    **dict.fromkeys(("lt", "le", "gt", "ge", "abs", "sum"), "int float"),
    **dict.fromkeys(("maximum", "minimum", "max", "min"), "bool int float"),
    **dict.fromkeys(("eq", "ne"), "bool int float complex"),
    **dict.fromkeys(("floor", "ceil", "trunc", "rint"), "int float"),
    **dict.fromkeys(("sqrt", "exp", "log", "divide"), "float"),
    **dict.fromkeys(("left_shift", "right_shift"), "int"),
    "negative": "int float complex",
}
_KEPT_BY_PATTERN = {1: 2, 2: 2, 3: 4, 4: 4, 5: 4, 6: 4, 7: 1}  # one element in so many
_DEFAULT_DTYPES = {"bool": BOOL, "int": dtypes.INT32, "float": dtypes.FLOAT32}


class Values:
    """Makes the values of one host function's kernels."""

    def __init__(self, code: HostCode) -> None:
        self._code = code
        self._made: dict[object, Value] = {}
        self.owners: dict[Value, object] = {}  # the loop that each load belongs to
        self.names: dict[Value, str] = {}

    def _make(
        self,
        op: str,
        dtype: DType,
        span: Span,
        *operands: Value,
        detail: Any = None,
        form: Form | None = None,
    ) -> Value:
        form = form or _common_form(operands, span)
        identity = frozenset(operands) if op in _COMMUTATIVE else operands
        key = (op, dtype, identity, detail)
        if key not in self._made:
            self._made[key] = Value(op, dtype, form, operands, detail, span)
        return self._made[key]

    def load(self, access: Access, owner: object, span: Span) -> Value:
        key = ("load", access, owner)
        if key not in self._made:
            value = Value("load", access.view.dtype, access.form, (), access, span)
            self._made[key] = value
            self.owners[value] = owner
        return self._made[key]

    # Scalars take the type of what they meet

    def typed(self, thing: Thing, span: Span) -> Value:
        """A value as it is; a scalar as float32, int32, bool or complex64."""
        return self.coerce(thing, _natural_dtype(thing, span), span)

    def coerce(self, thing: Thing, dtype: DType, span: Span) -> Value:
        if isinstance(thing, Value):
            if thing.dtype != dtype:
                message = f"{thing.dtype} and {dtype} do not mix"
                help = f"convert one, as in `.astype(dl.{dtype})`"
                raise error(Code.TYPE_MISMATCH, span, message, help)
            return thing
        if isinstance(thing, Choice):
            then = self.coerce(thing.then, dtype, span)
            return self.where(thing.condition, then, thing.otherwise, span)
        if dtype.category == "complex" and _is_scalar(thing):
            pair = numbers.as_complex(thing)
            real = self.coerce(pair.real, dtype.part, span)
            return self.complex(real, pair.imag, span)
        if not is_number(thing):
            raise mismatch(span, f"a {dtype} value", thing, "use a value or a number")
        return self._make("scalar", dtype, span, detail=self._fit(thing, dtype, span))

    def explicit(self, thing: Thing, dtype: DType, span: Span) -> Value:
        """`dl.float16(thing)` and its like, which round at once."""
        value = self.coerce(thing, dtype, span)
        if dtype in dtypes.HALVES and value.op == "scalar" and value.detail.is_constant:
            number = dtypes.round_to(value.detail.value, dtypes.FLOAT32)
            number = dtypes.round_to(number, dtype)
            return self.coerce(scalars.constant(number), dtype, span)
        return self.rounded(value, span)

    def _fit(self, scalar: Scalar, dtype: DType, span: Span) -> Scalar:
        if dtype.category == "float":
            return numbers.as_float(scalar)
        if scalar.kind == "float":
            help = (
                "convert the tensor with `.astype(dl.float32)`, or the number by int()"
            )
            raise mismatch(span, f"a number that suits {dtype}", scalar, help)
        if scalar.kind == "bool":
            return scalar if dtype == BOOL else scalars.apply("int", "int", scalar)
        low, high = (0, 1) if dtype == BOOL else dtype.limits
        if dtype != dtypes.INT64:
            fits = numbers.within(scalar, low, min(high, 2**63 - 1))
            self._code.imply(fits, f"the number must fit in {dtype}", span)
        return scalars.compare("!=", scalar, 0) if dtype == BOOL else scalar

    def unite(self, left: Thing, right: Thing, span: Span) -> tuple[Value, Value]:
        typed = [thing for thing in (left, right) if isinstance(thing, Value)]
        # Of two that differ, the help names the one that loses less of the other.
        found = sorted((value.dtype for value in typed), key=_capacity)
        dtype = found[-1] if found else _widest((left, right), span)
        return self.coerce(left, dtype, span), self.coerce(right, dtype, span)

    # Elementwise operations

    def binary(self, symbol: str, left: Thing, right: Thing, span: Span) -> Value:
        op = _NAMES.get(symbol, symbol)
        if op.endswith("_shift"):
            return self._shift(op, self.typed(left, span), right, span)
        if op in ("multiply", "divide") and _is_complex(left) and is_number(right):
            parts = (self.binary(op, p, right, span) for p in self.parts(left, span))
            return self.complex(next(parts), next(parts), span)
        if op == "multiply" and is_number(left) and _is_complex(right):
            return self.binary(op, right, left, span)
        x, y = self.unite(left, right, span)
        _check_category(op, symbol, x.dtype, span)
        if x.dtype.category == "complex":
            return self._complex_binary(op, x, y, span)
        if x.dtype == BOOL and op in ("eq", "ne"):
            differ = self._make("xor", BOOL, span, x, y)
            return differ if op == "ne" else self.unary("invert", differ, span)
        if x.dtype == BOOL:
            op = {"maximum": "or", "minimum": "and"}.get(op, op)
        return self._make(op, BOOL if op in _COMPARISONS else x.dtype, span, x, y)

    def _shift(self, op: str, x: Value, count: Thing, span: Span) -> Value:
        _check_category(op, op, x.dtype, span)
        if not is_number(count) or count.kind != "int":
            raise mismatch(span, "an int to shift by", count, "shift by a host integer")
        most = 8 * x.dtype.size - 1
        message = f"a shift of {x.dtype} must be from 0 to {most}"
        self._code.imply(numbers.within(count, 0, most), message, span)
        return self._make(op, x.dtype, span, x, detail=count)

    def _complex_binary(self, op: str, x: Value, y: Value, span: Span) -> Value:
        def of(op: str, left: Value, right: Value) -> Value:
            return self.binary(op, left, right, span)

        (a, b), (c, d) = self.parts(x, span), self.parts(y, span)
        if op in ("eq", "ne"):
            return of("and" if op == "eq" else "or", of(op, a, c), of(op, b, d))
        if op != "multiply":
            return self.complex(of(op, a, c), of(op, b, d), span)
        real = of("subtract", of(op, a, c), of(op, b, d))
        return self.complex(real, of("add", of(op, a, d), of(op, b, c)), span)

    def unary(self, op: str, x: Value, span: Span) -> Value:
        _check_category(op, op, x.dtype, span)
        if x.dtype.category == "complex":
            parts = (self.unary(op, part, span) for part in self.parts(x, span))
            return self.complex(next(parts), next(parts), span)
        rounds = op in ("floor", "ceil", "trunc", "rint")
        if x.dtype.category == "int" and (
            rounds or (op == "abs" and not x.dtype.signed)
        ):
            return x
        if op == x.op == "invert":
            return x.operands[0]
        return self._make(op, x.dtype, span, x)

    def where(
        self, condition: Thing, then: Thing, otherwise: Thing, span: Span
    ) -> Value:
        chosen = self.condition(condition, span)
        x, y = self.unite(then, otherwise, span)
        if x.dtype.category == "complex":
            (a, b), (c, d) = self.parts(x, span), self.parts(y, span)
            real, imag = self.where(chosen, a, c, span), self.where(chosen, b, d, span)
            return self.complex(real, imag, span)
        return self._make("where", x.dtype, span, chosen, x, y)

    def condition(self, thing: Thing, span: Span) -> Value:
        value = self.typed(thing, span)
        if value.dtype != BOOL:
            raise mismatch(span, "a bool value", value, "compare it, as in `x != 0`")
        return value

    # Conversions and movement

    def astype(self, x: Value, dtype: DType, span: Span, rounded: bool = True) -> Value:
        if x.dtype == dtype:
            return self.rounded(x, span) if rounded else x
        if dtype == BOOL:
            return self.binary("!=", x, scalars.ZERO, span)
        if dtype.category == "complex":
            parts = (
                self.astype(p, dtype.part, span, rounded) for p in self.parts(x, span)
            )
            return self.complex(next(parts), next(parts), span)
        if x.dtype.category == "complex":
            message = f"a cast of {x.dtype} to {dtype} would drop the imaginary part"
            raise error(Code.TYPE_MISMATCH, span, message, "take dl.real of it first")
        return self._make("cast", dtype, span, x, detail=rounded)

    def rounded(self, x: Value, span: Span) -> Value:
        """`x` as it is once stored: 16-bit floats lose their extra precision."""
        if x.dtype == dtypes.COMPLEX32 and x.op == "complex":
            real, imag = (self.rounded(part, span) for part in x.operands)
            return self.complex(real, imag, span)
        source = x
        while source.op in ("gather_mask", "real", "imag"):
            source = source.operands[0]
        is_stored = source.op in ("load", "view") or (
            source.op == "cast" and source.detail
        )
        if x.dtype not in dtypes.HALVES or is_stored:
            return x
        return self._make("cast", x.dtype, span, x, detail=True)

    def view(self, x: Value, dtype: DType, span: Span) -> Value:
        if x.op == "view":
            x = x.operands[0]
        if x.dtype == dtype:
            return self.rounded(x, span)
        form = _scaled(x, x.dtype.size, dtype.size, f"a view as {dtype}", span)
        return self._make("view", dtype, span, x, form=form)

    def gather_mask(self, x: Value, pattern: int, span: Span) -> Value:
        if x.dtype.category == "complex":
            parts = (self.gather_mask(p, pattern, span) for p in self.parts(x, span))
            return self.complex(next(parts), next(parts), span)
        form = _scaled(x, 1, _KEPT_BY_PATTERN[pattern], f"pattern {pattern}", span)
        if form is None:
            return x
        return self._make("gather_mask", x.dtype, span, x, detail=pattern, form=form)

    def complex(self, real: Thing, imag: Thing, span: Span) -> Value:
        a, b = self.unite(real, imag, span)
        if a.dtype not in (dtypes.FLOAT16, dtypes.FLOAT32):
            raise mismatch(span, "float16 or float32 parts", a, "convert with .astype")
        return self._make("complex", dtypes.COMPLEX_OF[a.dtype], span, a, b)

    def parts(self, x: Value, span: Span) -> tuple[Value, Value]:
        if x.op == "complex":
            return x.operands[0], x.operands[1]
        if x.dtype.category != "complex":
            return x, self.coerce(scalars.ZERO, x.dtype, span)
        part = x.dtype.part
        return self._make("real", part, span, x), self._make("imag", part, span, x)

    def whole_parts(self, x: Value, span: Span) -> tuple[Value, Value]:
        """The parts, each as long as `x` even where it was made from a scalar."""
        real, imag = self.parts(x, span)
        if real.form == imag.form:
            return real, imag
        if x.op != "complex":
            return real, self.like(x, imag, span)
        return (
            real if real.form == x.form else self._make("real", real.dtype, span, x),
            imag if imag.form == x.form else self._make("imag", imag.dtype, span, x),
        )

    def like(self, x: Value, constant: Value, span: Span) -> Value:
        """A constant, as long as `x`."""
        return self.where(self.binary("==", x, x, span), constant, constant, span)

    def reduce(self, op: str, x: Value, span: Span) -> Value:
        if x.form is None or x.form.extent is Extent.ROW or x.form.multiple != 1:
            message = f"dl.{op} needs a value with one element for each index"
            help = "for the greater or lesser of two, use dl.maximum or dl.minimum"
            raise error(Code.LENGTH_MISMATCH, span, message, help)
        if op == "sum" and x.dtype.category == "complex":
            parts = (self.reduce(op, part, span) for part in self.whole_parts(x, span))
            return self.complex(next(parts), next(parts), span)
        _check_category(op, op, x.dtype, span)
        if x.dtype == BOOL:
            counted = self.reduce(op, self.astype(x, dtypes.FLOAT32, span), span)
            return self.astype(counted, BOOL, span)
        return self._make(op, x.dtype, span, x, form=Form(Extent.ROW))


def _is_scalar(thing: Thing) -> bool:
    return is_number(thing) or isinstance(thing, ComplexScalar)


def _is_complex(thing: Thing) -> bool:
    return isinstance(thing, Value) and thing.dtype.category == "complex"


def _natural_dtype(thing: Thing, span: Span) -> DType:
    if isinstance(thing, Value):
        return thing.dtype
    if isinstance(thing, Choice):
        return _widest((thing.then, thing.otherwise), span)
    if isinstance(thing, ComplexScalar):
        return dtypes.COMPLEX64
    if not is_number(thing):
        raise mismatch(span, "a value or a number", thing, "compute with x[tile]")
    return _DEFAULT_DTYPES[thing.kind]


def _widest(things: tuple[Thing, Thing], span: Span) -> DType:
    order = [*_DEFAULT_DTYPES.values(), dtypes.COMPLEX64]
    return max((_natural_dtype(thing, span) for thing in things), key=order.index)


def _capacity(dtype: DType) -> tuple[int, int]:
    return ("bool", "int", "float", "complex").index(dtype.category), dtype.size


def _check_category(op: str, symbol: str, dtype: DType, span: Span) -> None:
    if dtype.category not in _CATEGORIES[op].split():
        help = "convert it first, as in `.astype(dl.float32)`"
        if op == "divide" and dtype.category == "int":
            help = "use `//`, or " + help
        elif dtype.category == "complex":
            help = "work on dl.real and dl.imag of it"
        elif op in ("and", "or", "xor", "invert"):
            bits = f"`.view(dl.int{8 * dtype.size})`"
            help = f"put comparisons in brackets; for the bits, use {bits}"
        elif op.endswith("_shift"):
            help = "convert it first, as in `.astype(dl.int32)`"
        message = f"`{symbol}` does not apply to {dtype}"
        raise error(Code.TYPE_MISMATCH, span, message, help)


def length_mismatch(left: Form, right: Form, span: Span) -> CompileError:
    lengths = (f"{form.multiple} for {form.extent.value}" for form in (left, right))
    message = "the numbers of elements differ: {} against {}".format(*lengths)
    help = "`.view` scales a length; EVEN and ODD halve it, patterns 3-6 quarter it"
    return error(Code.LENGTH_MISMATCH, span, message, help)


def _common_form(operands: tuple[Value, ...], span: Span) -> Form | None:
    forms = list(dict.fromkeys(x.form for x in operands if x.form is not None))
    if len(forms) > 1 and any(form.multiple != 1 for form in forms):
        raise length_mismatch(forms[0], forms[1], span)
    return Form(Extent.TILE) if len(forms) > 1 else next(iter(forms), None)


def _scaled(x: Value, times: int, over: int, what: str, span: Span) -> Form | None:
    if x.form is None:
        if times != over and what.startswith("a view"):
            message = f"{what} changes the size of a scalar"
            raise error(Code.LENGTH_MISMATCH, span, message, "use a dtype of its size")
        return None
    multiple, rest = divmod(x.form.multiple * times, over)
    if rest:
        message = f"{what} would leave a part of an element for each index"
        note = f"the value has {x.form.multiple} for {x.form.extent.value}"
        help = "give an index more elements, with `x.reshape(-1, k)[tile]` or `.view`"
        raise error(Code.LENGTH_MISMATCH, span, message, help, note)
    return Form(x.form.extent, multiple)
