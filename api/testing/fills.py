"""Fills: short names for an array's contents, as ops-blas has them, and some more.

A longer array starts with the values of a shorter one, so a failing case can be cut.
"""

import math
import re
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import BY_NAME, FLOAT_FORMATS, DType, largest

from ..arrays import convert, numpy_dtype
from ..errors import ArgumentError
from .domains import EVERYTHING, Domain

# How many numbers each method of ops-blas takes.
_UPSTREAM = {"NULLPTR": 0, "INDEX": 2, "VALUE": 2, "RANDOM": 2, "ZEROS": 0}
_OURS = ("UNIFORM", "NORMAL", "WIDE", "SPECIAL", "LIMITS", "BITS", "CARRIES", "ONE")
# Only the first three mean anything for a vector.
_PATTERNS = ("NORM", "ALTER", "EXTREME", "UPPER", "LOWER", "DIAG", "ILLCOND", "BANDED")
_NUMBER = re.compile(r"[NP+-]?(INF|(\d+\.?\d*|\.\d+)(E[N+-]?\d+)?)|NAN", re.ASCII)
_DEFAULT_SEED = 42
_WIDE_EXPONENTS = (-12, 15)  # products of a few such values stay far inside float32
_SPECIAL_FLOATS = (0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2, 2.5, -2.5, math.inf, -math.inf)
_SPECIAL_INTEGERS = (0, 1, -1, 2, -2, 127, 128, -129, 256, 2049, 2**16, 2**24 + 1)


@attrs.frozen
class Fill:
    """`METHOD[_PATTERN][_a[_b]]`. Our own methods end in the numbers of a domain."""

    method: str
    numbers: tuple[float, ...] = ()
    pattern: str = ""

    def __str__(self) -> str:
        words = [self.method, self.pattern, *map(_spell, self.numbers)]
        return "_".join(filter(None, words))

    @property
    def domain(self) -> Domain:
        if self.method == "CYCLE":
            return EVERYTHING
        numbers = self.numbers[self.method == "ONE" :]
        return Domain(numbers[0], numbers[1], numbers[2:]) if numbers else EVERYTHING

    def as_indices(self, extent: int) -> "Fill":
        """For an axis of `extent`. A fill with no bounds keeps within the axis."""
        if self.method == "PLACES":
            low, high = (extent * each for each in self.numbers or (0, 1))
            least = math.floor(low)
            return Fill("UNIFORM", (least, max(math.ceil(high) - 1, least)))
        if self.method in _OURS and not self.numbers:
            return Fill(self.method, (0, max(extent - 1, 0)))
        return self

    def for_upstream(self) -> "Fill":
        """This fill if ops-blas has it; otherwise one of theirs that is like it."""
        if self.method in _UPSTREAM:
            return self
        low, high = self.domain.typical
        if self.method in ("SPECIAL", "LIMITS") and self.domain == EVERYTHING:
            return Fill("RANDOM", pattern="EXTREME")
        if low <= 0 <= high:
            return Fill("RANDOM", (abs(low), high), "NORM")
        return Fill("VALUE", ((low + high) / 2,), "NORM")


NULL = Fill("NULLPTR")
UNIFORM = Fill("UNIFORM")


def parse_fill(text: str) -> Fill:
    """Raises `ArgumentError` for anything that it does not know."""
    method, *words = re.split(r"\s*_\s*|\s+", text.strip().upper())
    if (method, words) == ("ALTER", []):  # as the isamax file of ops-blas has it
        return Fill("INDEX", pattern="ALTER")
    methods = [*_UPSTREAM, *_OURS, "CYCLE", "PLACES"]
    if method not in methods:
        advice = suggest(method, methods, f"a fill starts with {', '.join(methods)}")
        if method in _PATTERNS:
            advice = f"a pattern follows a method, as in RANDOM_{method}"
        raise ArgumentError(f"unknown fill `{text}`; {advice}")
    pattern = ""
    if method in _UPSTREAM and words and words[0] in _PATTERNS:
        pattern = words.pop(0)
    for word in words:
        if not _NUMBER.fullmatch(word):
            advice = suggest(word, _PATTERNS, "a number is like 2.5, N999, 1E6 or INF")
            raise ArgumentError(f"unknown word `{word}` in the fill `{text}`; {advice}")
    fill = Fill(method, tuple(map(_number, words)), pattern)
    widths = 2 if pattern == "BANDED" else 0
    if method in _UPSTREAM and len(words) > _UPSTREAM[method] + widths:
        raise ArgumentError(f"the fill `{text}` has too many numbers")
    if method in ("RANDOM", "PLACES") and not all(map(math.isfinite, fill.numbers)):
        raise ArgumentError(f"the fill `{text}` needs finite bounds")
    if method == "CYCLE" and not words:
        raise ArgumentError(f"the fill `{text}` needs numbers, as in CYCLE_1_0_N2")
    if method in (*_OURS, "PLACES"):
        bounds = len(words) - 1 if method == "ONE" else len(words)
        if bounds in (-1, 1) or not fill.domain.low <= fill.domain.high:
            form = "ONE_value[_low_high]" if method == "ONE" else f"{method}[_low_high]"
            raise ArgumentError(f"the fill `{text}` must be {form}, with low <= high")
    return fill


def make_array(
    fill: Fill, dtype: str, shape: tuple[int, ...], seed: int, position: int
) -> NDArray[Any]:
    """Real and imaginary parts take successive values.

    Our own methods give the tensor at each `position` other values. Those of ops-blas
    depend on the seed alone, as they do there.
    """
    part, lanes = BY_NAME[dtype].part, BY_NAME[dtype].lanes
    count = math.prod(shape) * lanes
    if fill.method == "PLACES":
        raise ArgumentError(f"the fill `{fill}` is for an input that holds indices")
    if fill.method == "CYCLE":
        each = (Fill("VALUE", (number,)) for number in fill.numbers)
        once = np.concatenate([_upstream_values(v, part, 1, seed) for v in each])
        values = np.resize(once, count)
    elif fill.method in _UPSTREAM:
        values = _upstream_values(fill, part, count, seed or _DEFAULT_SEED)
    else:
        row = max(shape[-1] * lanes if shape else lanes, 1)
        values = _own_values(fill, part, count, row, [seed, position])
    rounded = np.ascontiguousarray(convert(values, numpy_dtype(part.name)))
    return rounded.view(numpy_dtype(dtype)).reshape(shape)


def value_range(dtype: DType) -> tuple[float, float]:
    """The least and the greatest finite value of a type, or of its parts."""
    if dtype.category in ("bool", "int"):
        return (0, 1) if dtype.category == "bool" else dtype.limits
    return -largest(dtype.part), largest(dtype.part)


def _number(word: str) -> float:
    if word == "NAN":
        return math.nan
    text = re.sub(r"(^|(?<=E))N", "-", word).removeprefix("P")
    return int(text) if re.fullmatch(r"\+?\d+|-0*[1-9]\d*", text) else float(text)


def _spell(number: float) -> str:
    text = repr(number).removesuffix(".0").upper()
    return text.replace("-", "N").replace("+", "")


def _smallest(dtype: DType) -> tuple[float, float]:
    """The least positive normal and subnormal values."""
    if dtype not in FLOAT_FORMATS:
        return 1, 1
    digits, exponent = FLOAT_FORMATS[dtype]
    return 2.0 ** (1 - exponent), 2.0 ** (2 - exponent - digits)


def _upstream_values(fill: Fill, dtype: DType, count: int, seed: int) -> NDArray[Any]:
    numbers = fill.numbers[2:] if fill.pattern == "BANDED" else fill.numbers
    most = value_range(dtype)[1]
    if fill.pattern == "ALTER":
        values = np.arange(1.0, count + 1)
        values[1::2] *= -1
        return values
    if fill.pattern == "EXTREME":
        normal, subnormal = _smallest(dtype)
        return np.resize(np.array([1.0, 0, -1, most, normal, -most, subnormal]), count)
    if fill.method in ("VALUE", "ZEROS"):
        number, exact = numbers[0] if numbers else 0, numpy_dtype(dtype.name)
        least = value_range(dtype)[0]
        if dtype.category == "int" and least <= number <= most:
            return np.full(count, int(number), exact)  # float64 may not hold it
        return np.full(count, convert(np.float64(number), exact))
    a = numbers[0] if numbers else 1
    if fill.method == "INDEX":
        return math.copysign(1, a or 1) * (abs(a) + np.arange(count, dtype=np.float64))
    b = numbers[1] if len(numbers) > 1 else a
    # std::uniform_real_distribution<float> over std::mt19937, as libstdc++ has it.
    draws = np.random.RandomState(seed).randint(2**32, size=count, dtype=np.uint32)
    unit = np.minimum(draws.astype(np.float32) * 2.0**-32, np.float32(1 - 2.0**-24))
    low, high = -most if a < 0 else -a, most if b < 0 else b
    if high - low > largest(BY_NAME["float32"]):
        return np.asarray(unit.astype(np.float64) * (high - low) + low)
    return np.asarray(unit * (np.float32(high) - np.float32(low)) + np.float32(low))


def _own_values(
    fill: Fill, dtype: DType, count: int, row: int, seed: list[int]
) -> NDArray[Any]:
    def generator(stream: int) -> np.random.Generator:
        return np.random.default_rng([*seed, stream])

    domain, exact = fill.domain, numpy_dtype(dtype.name)
    low, high = _representable(domain, dtype)
    if fill.method in ("SPECIAL", "LIMITS"):
        listed = _listed_values(fill.method, domain, dtype, low, high)
        return np.asarray(listed[generator(0).integers(len(listed), size=count)])
    if fill.method == "BITS" and dtype.category != "bool":
        words = generator(1).bit_generator.random_raw(count * dtype.size // 8 + 1)
        drawn = words.view(exact)[:count]
        if domain == EVERYTHING:
            return np.asarray(drawn)
    elif fill.method == "CARRIES" and dtype.category == "int":
        drawn = _carries(generator(1), count, dtype).view(exact)
    elif fill.method == "WIDE" and dtype.category != "bool":
        drawn = convert(_wide(generator(1), count, domain, dtype), exact)
    elif fill.method == "NORMAL" and dtype.category != "bool":
        mean = generator(2).uniform(*domain.typical)
        sigma = generator(3).uniform(0.1, 2)
        normal = generator(1).normal(mean, sigma, count)
        drawn = convert(normal if dtype.category == "float" else normal.round(), exact)
    else:
        drawn = None
    if dtype.category == "float":
        is_bounded = math.isfinite(domain.high - domain.low)
        is_whole = is_bounded and fill.method in ("UNIFORM", "ONE")
        start, end = (low, high) if is_whole else domain.typical
        uniform = np.clip(generator(0).uniform(start, end, count), low, high)
    else:
        wide = np.uint64 if low >= 0 else np.int64
        uniform = generator(0).integers(int(low), int(high), count, wide, True)
    values = convert(uniform, exact)
    if drawn is not None:
        with np.errstate(invalid="ignore"):
            inside = (drawn >= exact.type(low)) & (drawn <= exact.type(high))
        values[inside] = drawn[inside]
    if fill.method == "ONE":
        starts = np.arange(0, count, row)
        places = starts + (generator(1).random(len(starts)) * row).astype(np.intp)
        values[places] = convert(fill.numbers[0], exact)
    return values


def _representable(domain: Domain, dtype: DType) -> tuple[float, float]:
    """The least and the greatest finite value of `dtype` in the domain's interval."""
    least, most = value_range(dtype)
    low, high = max(domain.low, least), min(domain.high, most)
    if low <= high and dtype.category != "float":
        low, high = math.ceil(low), math.floor(high)
    elif low <= high:
        exact = numpy_dtype(dtype.name)
        ends = convert(np.array([low, high], np.float64), exact)
        outside = [float(ends[0]) < low, float(ends[1]) > high]
        inner = np.nextafter(ends, np.array([math.inf, -math.inf], exact))
        low, high = map(float, np.where(outside, inner, ends))
    if low > high:
        raise ArgumentError(f"no {dtype} lies from {domain.low} to {domain.high}")
    return low, high


def _listed_values(
    method: str, domain: Domain, dtype: DType, low: float, high: float
) -> NDArray[Any]:
    if dtype.category != "float":
        least, most = value_range(dtype)
        near = (*_SPECIAL_INTEGERS, low, low + 1, high - 1, high, *domain.also)
        chosen = {int(v) for v in near if least <= v <= most and v in domain}
        return np.array(sorted(chosen), numpy_dtype(dtype.name))
    if method == "LIMITS":
        normal, subnormal = _smallest(dtype)
        small = (normal, -normal, subnormal, -subnormal, normal - subnormal, 0, 1, -1)
        return np.array([low, high, *(v for v in small if v in domain)])
    ends = [end for end in (low, high) if abs(end) < largest(dtype)]
    return np.array([*(v for v in _SPECIAL_FLOATS if v in domain), *ends, *domain.also])


def _carries(generator: np.random.Generator, count: int, dtype: DType) -> NDArray[Any]:
    """Each half of an element is random, or next to where it or its own half wraps."""
    bits = 4 * dtype.size
    marks = (0, 2 ** (bits // 2), 2 ** (bits - 1))
    edges = np.array([(m + step) % 2**bits for m in marks for step in (-1, 0, 1)], "u8")
    draws = generator.bit_generator.random_raw(2 * count)
    choices = (draws >> 32) % (len(edges) + 3)
    halves = np.where(
        choices < len(edges), edges[choices % len(edges)], draws % 2**bits
    )
    return np.asarray(halves[::2] | halves[1::2] << bits, f"u{dtype.size}")


def _wide(
    generator: np.random.Generator, count: int, domain: Domain, dtype: DType
) -> NDArray[Any]:
    """Both signs and many magnitudes.

    Floats have eight significant bits, so that where large products cancel, float32
    is still exact.
    """
    bottom, top = map(float, _WIDE_EXPONENTS)
    if dtype.category == "int":
        bottom, top = 0, 8 * dtype.size
    if 0 < (reach := max(abs(domain.low), abs(domain.high))) < math.inf:
        top = math.log2(reach)
        bottom = min(bottom, top - 8)
    sign, place = generator.random((count, 2)).T
    fraction, exponent = np.frexp(np.exp2(bottom + place * (top - bottom)))
    if dtype.category == "float":
        fraction = np.floor(fraction * 256) / 256
    return np.asarray(np.copysign(np.ldexp(fraction, exponent), sign - 0.5))
