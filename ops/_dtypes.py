"""The sets of element types that are too long to repeat in each operator."""

from typing import TypeVar

import dslc.dsl as dl

#: The floats that have arithmetic, and the integers that int32 holds, but uint16.
Real = TypeVar(
    "Real", dl.float16, dl.bfloat16, dl.float32, dl.int8, dl.uint8, dl.int16, dl.int32
)

#: Those, and the complex types.
Number = TypeVar(
    "Number",
    dl.float16,
    dl.bfloat16,
    dl.float32,
    dl.int8,
    dl.uint8,
    dl.int16,
    dl.int32,
    dl.complex32,
    dl.complex64,
)
