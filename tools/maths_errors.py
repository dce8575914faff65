"""Measures the maths library against float64, on both simulated chips.

    python tools/maths_errors.py [--samples N] [FUNCTION ...]

For each function it prints the greatest error in ulp in float16, bfloat16 and float32,
rounded up, as docs/library.md gives them. It exits with 1 if one is over that page's.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "library")]

import maths_cases as cases  # noqa: E402
from library_values import FLOATS, documented, edges, everything  # noqa: E402

from support import SOCS  # noqa: E402
from support.data import random_bits  # noqa: E402

RANDOM_PARTNERS = 11  # beside the 21 edges


def operands(name: str, dtype: Any, samples: int) -> Any:
    if name in cases.UNARY:
        is_half = dtype.itemsize == 2
        return [everything(dtype) if is_half else cases.float32_inputs(samples)]
    if dtype.itemsize == 4:
        return cases.float32_pairs(samples)
    modest = np.random.default_rng(0).uniform(-8, 8, 5).astype(dtype)
    partners = [edges(dtype), modest, random_bits(RANDOM_PARTNERS - 5, dtype)]
    return cases.half_pairs(dtype, np.concatenate(partners))


def greatest_error(name: str, dtype: Any, samples: int) -> float:
    given = operands(name, dtype, samples)
    worst = max(cases.errors(name, soc, *given).max() for soc in SOCS)
    unit = 1000 if dtype.itemsize == 2 else 100
    return float(np.ceil(worst * unit) / unit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=10**6, help="float32 inputs")
    parser.add_argument("functions", nargs="*", metavar="FUNCTION")
    arguments = parser.parse_args()
    if arguments.samples < 1:
        parser.error("--samples must be positive")
    for name in set(arguments.functions) - set(cases.NAMES):
        parser.error(f"`{name}` is not one of {', '.join(cases.NAMES)}")
    status = 0
    for name in arguments.functions or cases.NAMES:
        # No complex type has bfloat16 parts.
        dtypes = FLOATS[::2] if name in cases.COMPLEX else FLOATS
        found = [greatest_error(name, each, arguments.samples) for each in dtypes]
        bound, *stated = documented(name)
        stated[-1] = stated[-1] if arguments.samples == 10**6 else bound
        is_over = any(a > b for a, b in zip(found, stated, strict=True))
        cells = "".join(f"{each:8g}" for each in found)
        print(f"{name:14}{cells}{'  OVER' if is_over else ''}", flush=True)
        status |= is_over
    return status


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(main())
