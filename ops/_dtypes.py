"""The sets of element types that are too long to repeat in each operator."""

from typing import TypeVar

import dslc.dsl as dl

#: Every real type that has arithmetic on both chips, but uint16.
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
