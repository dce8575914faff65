"""The table of leaves: functions that make a tile from arrays that they read anywhere.

A leaf is computed in a flat sweep over its result. Its call on the cores is

    Call<detail>(result, tiles..., tables..., numbers..., work, offset, count)

where `offset` and `count` are the tile's range of the result, `tiles` hold the same
range of other arrays, and `tables` are whole dense arrays in GM. `work` has all of UB
that the sweep leaves free, and keeps nothing from one tile to the next. A leaf starts
and ends as a vector instruction does, and orders its own use of the other pipes.

On the host, `Planner(budget, schedule, element bytes, size, numbers...)` returns the
sweep's budget with the leaf's costs added.
"""

from typing import NamedTuple

from .. import dtypes
from .instructions import Opcode


class Leaf(NamedTuple):
    name: str
    call: str  # {detail} is filled in
    header: str
    planner: str
    planner_header: str
    work_per_index: int  # bytes of `work`, at least: for each index of the tile,
    work_fixed: int  # and whatever the tile
    is_steered: bool = False  # the data decide which instructions it runs

    @property
    def opcode(self) -> Opcode:
        tail = ("offset", "{count}")
        return Opcode(
            self.call, dtypes.ALL, tail=tail, in_place=False, header=self.header
        )


_ROW_COSTS = "dslc_row_costs.h"

TAKE = Leaf(
    "take",
    "dslc::Take",
    "dslc_take.h",
    "dslc::ForTake",
    "dslc_index_costs.h",
    24,
    4096,
    is_steered=True,
)
SCATTER = Leaf(
    "scatter",
    "dslc::Scatter<dslc::Update::{detail}, true>",
    "dslc_scatter.h",
    "dslc::ForScatter<true>",
    "dslc_index_costs.h",
    12,
    4096,
    is_steered=True,
)
# For the dtypes that the vector unit cannot update.
SCALAR_SCATTER = SCATTER._replace(
    call="dslc::Scatter<dslc::Update::{detail}, false>",
    planner="dslc::ForScatter<false>",
)
LOCATE = Leaf(
    "positions",
    "dslc::Locate",
    "dslc_locate.h",
    "dslc::ForLocate",
    "dslc_index_costs.h",
    4,
    4096,
    is_steered=True,
)

# The planners of a sort add to its work area, by the sizes of a key and of a run.
SORT_RUNS = Leaf(
    "runs",
    "dslc::SortRuns",
    "dslc_sort.h",
    "dslc::ForSortRuns",
    _ROW_COSTS,
    12,
    32,
    is_steered=True,
)
MERGE_RUNS = Leaf(
    "merged",
    "dslc::MergeRuns",
    "dslc_sort.h",
    "dslc::ForMergeRuns",
    _ROW_COSTS,
    12,
    4096,
    is_steered=True,
)
PART_TOTALS = Leaf(
    "totals",
    "dslc::PartTotals<dslc::{detail}>",
    "dslc_scan.h",
    "dslc::ForPartTotals",
    _ROW_COSTS,
    32,
    1024,
)
SCAN = Leaf(
    "scan",
    "dslc::Scan<dslc::{detail}>",
    "dslc_scan.h",
    "dslc::ForScan",
    _ROW_COSTS,
    20,
    4096,
)
