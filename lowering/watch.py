"""Asks for a build that also stores what a body names or prints, and describes it.

Such a build has further outputs, all lists, and a call appends to them as it goes. An
item of the list `LOG` holds no data. Its shape is (0, n), where n numbers a `Record`.
Each slot of that record then takes the next item of the list that it names.
"""

from typing import Literal, NamedTuple

import attrs

from .dtypes import DType

LOG = "dslc_log"


class Place(NamedTuple):
    """A name, and the line that gives it a value. A function's is `function.name`."""

    name: str
    line: int  # 0 for a number of the host, which is taken as the body ends


class Slot(NamedTuple):
    output: str
    # A shape is its item's. A mask selects from the slot before it.
    kind: Literal["array", "number", "shape", "mask"]


class Record(NamedTuple):
    """One named value, or one `print`, which has no place."""

    place: Place | None
    pieces: tuple[str | Slot, ...]
    in_loop: bool  # of run-time length


@attrs.define(eq=False)
class Watch:
    """The compiler fills in the last three."""

    signature: tuple[DType, ...]  # the only one that is built
    prints: bool = False  # in place of the named values
    only: frozenset[Place] | None = None
    places: dict[Place, None] = attrs.Factory(dict)  # all that were met, in order
    records: dict[Record, int] = attrs.Factory(dict)
    outputs: dict[str, DType] = attrs.Factory(dict)
