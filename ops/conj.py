"""Conj: the complex conjugate."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

C = TypeVar("C", dl.complex32, dl.complex64)


@dl.operator("Conj", reference=lambda x: np.conj(x))
def conj(input: dl.In[C], output: dl.Out[C]) -> None:
    for tile in dl.tiles(output):
        output[tile] = dl.conj(input[tile])
