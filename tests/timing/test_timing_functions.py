"""The time of the 950's vector functions, against the vendor's tables."""

from pathlib import Path

import pytest
from recordings import hand_written, record_launcher

from dslc.lowering.chips import find_chip
from support import A950

WORK = ("adds", "integer adds", "exps", "chain", "loads", "stores", "round trips")
WORK += ("kept exps", "kept divs", "memory divs")


def cycles_a_turn(work):
    launcher = hand_written(Path(__file__).with_name("functions.asc"), A950)["launch"]
    short, long = (
        record_launcher(launcher, 1, [WORK.index(work), turns], []).model().microseconds
        for turns in (1000, 2000)
    )
    return (long - short) * find_chip(A950).mhz / 1000


# Each is the table's cycles for a register, over the instructions that issue together.
@pytest.mark.parametrize(
    ("work", "cycles"),
    [("adds", 0.5), ("integer adds", 1), ("exps", 2), ("loads", 0.5), ("stores", 1)],
)
def test_independent_instructions_reach_the_documented_rate(work, cycles):
    assert cycles_a_turn(work) == pytest.approx(cycles, rel=0.01)


def test_dependences_and_barriers_expose_latency():
    assert 4 * cycles_a_turn("adds") < cycles_a_turn("chain") <= 7
    assert cycles_a_turn("round trips") == pytest.approx(9 + 9)


def test_keeping_subnormals_costs_the_vendors_instructions():
    """Its Exp has three slow ones. Its Div has 81, and two issue in a cycle."""
    assert cycles_a_turn("kept exps") == pytest.approx(3 * 2, rel=0.02)
    assert cycles_a_turn("kept divs") >= 80 / 2
    assert 20 * cycles_a_turn("memory divs") >= 80 / 2
