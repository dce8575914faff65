"""Tuned choices in the tiling file: a table for each variant that has any."""

from ..interface import Choice
from ..ir.unit import Variant
from ..tuning import figures
from . import cpp


def choices_table(variant: Variant) -> list[cpp.Node]:
    if not variant.choices:
        return []
    rows: list[cpp.Node] = []
    for choice in variant.choices:
        rows += [*cpp.prose(f"{choice.chip.name}: {choice.call}"), f"{_row(choice)},"]
    kind = f"dslc::Choice<{len(variant.machine.kernel.accesses)}>"
    return [
        cpp.Comment(
            "From `dslc tune`: the chip, the launch's size, its cores and tile."
        ),
        cpp.Block(f"constexpr {kind} {_table_name(variant)}[] =", rows, ";"),
    ]


def find_choice(variant: Variant, total: str) -> str:
    """An expression for the launch's choice, which is null if there is none."""
    return cpp.call(
        "dslc::FindChoice", "platform", _table_name(variant), "launch", total
    )


def _table_name(variant: Variant) -> str:
    return f"kVariant{variant.number}Choices"


def _row(choice: Choice) -> str:
    return _braced((figures(choice.chip), *choice.size, choice.cores, choice.tile))


def _braced(value: object) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(_braced, value)) + "}"
    return str(value)
