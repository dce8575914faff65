"""Operations on int64 and on int32, in modelled cold time, for 2^22 elements.

Arguments name the SoCs.
"""

import sys
from typing import TypeVar

from measure import Report
from recordings import operator, record_call, tensor

import dslc.dsl as dl
from dslc.lowering.chips import find_chip

SOCS = ("Ascend910B3", "Ascend950PR_9579")
OPERATIONS = ("a + b", "a * b", "a // b", "sum of rows", "max of rows", "prod of rows")
T = TypeVar("T", dl.int32, dl.int64)


@dl.operator("Integers")
def integers(a: dl.In[T], b: dl.In[T], y: dl.Out[T], which: int) -> None:
    if which == 0:
        y.assign(a + b)
    elif which == 1:
        y.assign(a * b)
    elif which == 2:
        y.assign(a // b)
    elif which == 3:
        y.assign(dl.sum(a, axis=-1))
    elif which == 4:
        y.assign(dl.max(a, axis=-1))
    else:
        y.assign(dl.prod(a, axis=-1))


def main():
    with Report("Integers on the timing model") as report:
        for soc in [find_chip(each).name for each in sys.argv[1:]] or SOCS:
            op = operator(f"{__file__}:integers", soc)
            for which, name in enumerate(OPERATIONS):
                for dtype in ("int32", "int64"):
                    x = tensor(dtype, 4096, 1024)
                    time = record_call(op, x, x, which=which).model("cold").microseconds
                    report.note(f"{name}, {dtype}, {soc}", time, " us")


if __name__ == "__main__":
    main()
