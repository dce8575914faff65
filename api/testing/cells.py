"""The value of one cell of a case file. Each reader raises `ArgumentError`."""

import decimal
import json
import re
from collections.abc import Sequence

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import ALL, INT64, DType
from dslc.lowering.parameters import Attribute, AttributeValue, Number, Parameter

from ..errors import ArgumentError
from .cases import POINTER_MODES, Shape, Status
from .fills import NULL, Fill, parse_fill

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_DTYPES = {
    **{name: d for d in ALL for name in (d.name, d.acl_name.lower())},
    **{d.name.replace("float", "fp").replace("bfp", "bf"): d for d in ALL},
}
_ABSENT = ("NULLPTR", "NONE", "NULL")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*")
_ROUNDED = re.compile(r"[+-]?\d[.,]\d+E\+\d\d")  # how a spreadsheet shows a long number


def read_value(parameter: Parameter, text: str) -> AttributeValue:
    """Of an attribute or a dl.HostIn."""
    is_absent = text.upper() in _ABSENT
    if not isinstance(parameter, Attribute):
        assert parameter.on_host is not None
        return None if is_absent else _read_items(parameter.on_host.kind, text)
    if parameter.choices:
        return _read_choice(parameter, text)
    if is_absent and (parameter.optional or parameter.host_pointer):
        return None
    if parameter.type.is_list:
        return _read_items(parameter.kind, text)
    return _read_number(parameter.kind, text, parameter.dtype or INT64)


def value_text(value: AttributeValue) -> str:
    """What `read_value` reads. It has no space, and is no spreadsheet's formula."""
    if isinstance(value, tuple):
        return f"[{','.join(map(value_text, value))}]"
    if isinstance(value, str):
        is_word = re.fullmatch(r"\w+", value, re.ASCII)
        return value if is_word else json.dumps(value).replace(" ", r"\u0020")
    return "NULLPTR" if value is None else repr(value).strip("()").lower()


def read_number_or_fill(text: str) -> Fill:
    """Of a dl.Scalar."""
    if text.upper() in _ABSENT:
        return NULL
    if text.lower() in _TRUTH:
        return Fill("CYCLE", (int(_TRUTH[text.lower()]), 0))
    if not re.match(r"[-+.(\d]|(inf|nan|infinity)$", text, re.IGNORECASE):
        return parse_fill(text)
    if re.search(r"[ij]\)?$", text, re.IGNORECASE):
        number = _read_number("complex", text)
        return Fill("CYCLE", (number.real, number.imag))
    is_whole = re.fullmatch(r"\+?\d+|-0*[1-9]\d*", text, re.ASCII)
    return Fill("CYCLE", (int(text) if is_whole else read_float(text), 0))


def _read_choice(parameter: Attribute, text: str) -> str | None:
    """A string that is no choice is the operator's to refuse, as a case may expect."""
    if text in parameter.choices:
        return text
    if text.startswith('"'):
        try:
            return str(json.loads(text))
        except ValueError:
            raise ArgumentError(f"`{text}` is not a string as JSON has it") from None
    alike = [each for each in parameter.choices if each.lower() == text.lower()]
    if len(alike) == 1:
        return alike[0]
    return None if parameter.optional and text.upper() in _ABSENT else text


def _read_items(kind: str, text: str) -> tuple[Number, ...]:
    """`[1, 2]`, `1;2` or `1 2`. With semicolons, a comma is a decimal one."""
    inside = text.strip("[]() ").rstrip(",;")
    is_number = re.fullmatch(r"[+-]?\d+,\d+", text)
    if is_number and (kind == "float" or _GROUPED.fullmatch(text)):
        raise ArgumentError(f"`{text}` may be one item or several; write [{text}]")
    between = r"\s*;\s*" if ";" in inside else r"\s*,\s*|\s+|(?<=\d)x"
    items = re.split(between, inside) if inside else []
    return tuple(_read_number(kind, item) for item in items)


def _read_number(kind: str, text: str, dtype: DType = INT64) -> Number:
    if kind == "int":
        return read_integer(text, *dtype.limits)
    if kind == "float":
        return read_float(text)
    try:
        if kind == "bool":
            return _TRUTH[text.lower()]
        return complex(re.sub(r"i(?=\)?$)", "j", text.lower().replace(" ", "")))
    except (KeyError, ValueError):
        form = "true or false" if kind == "bool" else "a number like 1.5-2j"
        raise ArgumentError(f"`{text}` is not {form}") from None


def read_integer(text: str, least: int, most: int) -> int:
    if _ROUNDED.fullmatch(text):
        raise ArgumentError(f"`{text}` may have been rounded; write out all its digits")
    spelled = text
    if grouped := _GROUPED.fullmatch(text):
        if re.fullmatch(r"[^,.]+[,.]000", text):
            _refuse_ambiguous(text)
        spelled = text.replace(grouped[1], "")
    try:
        number = decimal.Decimal(spelled.replace(",", "."))
    except decimal.InvalidOperation:
        raise ArgumentError(f"`{text}` is not a number") from None
    if not number.is_finite() or number != number.to_integral_value():
        raise ArgumentError(f"`{text}` is not a whole number")
    if not least <= number <= most:
        raise ArgumentError(f"`{text}` is not from {least} to {most}")
    return int(number)


def read_float(text: str) -> float:
    """A comma is a decimal point, unless it could as well part the thousands."""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        _refuse_ambiguous(text)
    grouped = re.fullmatch(rf"{_GROUPED.pattern}(?!\1)[.,]\d+", text)  # 1,234.5
    spelled = text.replace(grouped[1], "") if grouped else text
    try:
        return float(spelled.replace(",", "."))
    except ValueError:
        raise ArgumentError(f"`{text}` is not a number like 2.5 or 1e-3") from None


def read_dtype(text: str) -> DType:
    if text.lower() not in _DTYPES:
        advice = suggest(text, _DTYPES, "use a name like float16 or ACL_FLOAT16")
        raise ArgumentError(f"unknown dtype `{text}`; {advice}")
    return _DTYPES[text.lower()]


def read_input(inputs: Sequence[str], text: str) -> str:
    for name in sorted(inputs, key=lambda name: name != text):
        if name.lower() == text.lower():
            return name
    advice = suggest(text, inputs, f"the inputs are {', '.join(inputs) or 'none'}")
    raise ArgumentError(f"`{text}` is no input; {advice}")


def read_pointer_mode(text: str) -> str:
    if text.lower() not in POINTER_MODES:
        raise ArgumentError(f"`{text}` is none of {', '.join(POINTER_MODES)}")
    return text.lower()


def read_shape(text: str) -> Shape:
    """`2x3`, `[2, 3]` or `2;3`. `[]` is the shape of rank 0."""
    inside = text.strip("[]() ").rstrip(",")
    extents = re.split(r"\s*[x*,;\xd7]\s*|\s+", inside.lower()) if inside else []
    if not all(re.fullmatch(r"[0-9]{1,15}", extent) for extent in extents):
        raise ArgumentError(f"`{text}` is not a shape like 2x3, or [] for rank 0")
    if text == inside and "," in text and _GROUPED.fullmatch(text):
        raise ArgumentError(f"`{text}` may be one extent or several; write [{text}]")
    return tuple(map(int, extents))


def read_shapes(text: str) -> tuple[Shape, ...]:
    """Of a tensor list: `[[2, 3], [4]]`, `[2x3, 4x5]`, or one like `2x3`."""
    if not re.fullmatch(r"\[.*\]|\(.*\)", text, re.DOTALL):
        return (read_shape(text),)
    item = r"\[[^][()]*\]|\([^][()]*\)|[^][(),;\s]+"
    items = re.findall(item, text[1:-1])
    if re.sub(rf"{item}|[,;\s]", "", text[1:-1]):
        raise ArgumentError(f"`{text}` is not a list of shapes like [[2,3],[4]]")
    if len(items) > 1 and all(each.isdigit() for each in items):
        several = ",".join(f"[{each}]" for each in items)
        raise ArgumentError(
            f"`{text}` may be one shape or several; write [{text}] or [{several}]"
        )
    return tuple(map(read_shape, items))


def read_status(text: str) -> Status:
    name = re.sub(r"[\s-]+", "_", text.upper()).removeprefix("ACLBLAS_STATUS_")
    statuses = {
        **Status.__members__,
        **{str(status.value): status for status in Status},
        "ACLNN_SUCCESS": Status.SUCCESS,
        "ACLNN_ERR_PARAM_INVALID": Status.INVALID_VALUE,
    }
    if name not in statuses:
        advice = suggest(name, Status.__members__, "use SUCCESS or INVALID_VALUE")
        raise ArgumentError(f"unknown status `{text}`; {advice}")
    return statuses[name]


def _refuse_ambiguous(text: str) -> None:
    whole, fraction = re.split("[,.]", text)
    small = f"{whole}.{fraction}".rstrip("0").rstrip(".")
    raise ArgumentError(
        f"`{text}` may mean {small} or {whole}{fraction}; write one of those"
    )
