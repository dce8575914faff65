"""The value of one cell of a case file. Each reader raises `ArgumentError`."""

import decimal
import re
from collections.abc import Sequence

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import ALL, INT64, DType
from dslc.lowering.parameters import Parameter

from ..calling.binding import Scalar
from ..errors import ArgumentError
from .cases import POINTER_MODES, Status

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_DTYPES = {
    **{name: d for d in ALL for name in (d.name, d.acl_name.lower())},
    **{d.name.replace("float", "fp").replace("bfp", "bf"): d for d in ALL},
}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*")
_ROUNDED = re.compile(r"[+-]?\d[.,]\d+E\+\d\d")  # how a spreadsheet shows a long number


def read_scalar(parameter: Parameter, text: str) -> Scalar | None:
    if text.upper() == "NULLPTR" and parameter.host_pointer:
        return None
    if parameter.kind == "int":
        return read_integer(text, *(parameter.dtype or INT64).limits)
    if parameter.kind == "float":
        return read_float(text)
    try:
        if parameter.kind == "bool":
            return _TRUTH[text.lower()]
        return complex(re.sub(r"i(?=\)?$)", "j", text.lower().replace(" ", "")))
    except (KeyError, ValueError):
        form = "true or false" if parameter.kind == "bool" else "a number like 1.5-2j"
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


def read_shape(text: str) -> tuple[int, ...]:
    """`2x3`, `[2, 3]` or `2;3`. `[]` is the shape of rank 0."""
    inside = text.strip("[]() ").rstrip(",")
    extents = re.split(r"\s*[x*,;\xd7]\s*|\s+", inside.lower()) if inside else []
    if not all(re.fullmatch(r"[0-9]{1,15}", extent) for extent in extents):
        raise ArgumentError(f"`{text}` is not a shape like 2x3, or [] for rank 0")
    if text == inside and "," in text and _GROUPED.fullmatch(text):
        raise ArgumentError(f"`{text}` may be one extent or several; write [{text}]")
    return tuple(map(int, extents))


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
