"""For each token, the weighted sum of the rows that its experts have made of it.

A row of -1 was dropped. In modes 0 and 1 the rows are listed expert by expert.
"""

from typing import Any

import numpy as np

import dslc.dsl as dl

FLOATS = (dl.float32, dl.float16, dl.bfloat16)
ROWS = [(f, dl.int32, f, f, f, f, dl.int32, f) for f in FLOATS] + [
    (f, dl.int32, f, f, f, dl.float32, dl.int32, f) for f in FLOATS[1:]
]
DOMAIN = {
    "expanded_src_to_dst_row": lambda s: (2 * s[0],),
    "scales": lambda s: (s[0], 2),
    "expert_for_source_row": lambda s: (s[0], 2),
}


def picked(table: Any, rows: Any) -> Any:
    inside = (rows >= 0) & (rows < len(table))
    return np.insert(table, len(table), 0, 0)[np.where(inside, rows, len(table))]


def reference(
    expanded_permuted_rows: Any,
    expanded_src_to_dst_row: Any,
    skip1: Any,
    skip2: Any,
    bias: Any,
    scales: Any,
    expert_for_source_row: Any,
    drop_pad_mode: int,
) -> Any:
    k, order = 1 if scales is None else scales.shape[1], "FC"[drop_pad_mode // 2]
    rows = expanded_src_to_dst_row.reshape(-1, k, order=order)
    table = expanded_permuted_rows
    terms = picked(table.reshape(-1, table.shape[-1]), rows)
    if bias is not None and expert_for_source_row is not None:
        terms = terms + picked(bias, expert_for_source_row)
    terms = np.where(rows[..., None] >= 0, terms, 0)
    total = (terms if scales is None else terms * scales[..., None]).sum(1)
    return total + sum(each for each in (skip1, skip2) if each is not None)


@dl.operator("MoeFinalizeRouting", reference=reference, dtypes=ROWS, domain=DOMAIN)
def moe_finalize_routing(
    expanded_permuted_rows: dl.In,
    expanded_src_to_dst_row: dl.In,
    skip1: dl.In | None,
    skip2: dl.In | None,
    bias: dl.In | None,
    scales: dl.In | None,
    expert_for_source_row: dl.In | None,
    out: dl.Out,
    drop_pad_mode: int = 0,
) -> None:
    dl.require(expanded_src_to_dst_row.ndim == 1 and 0 <= drop_pad_mode <= 3)
    table = expanded_permuted_rows.reshape(-1, expanded_permuted_rows.shape[-1])
    k = 1 if scales is None else scales.shape[1]
    shape = expanded_src_to_dst_row.reshape(-1, k).shape
    strides = (1, shape[0]) if drop_pad_mode < 2 else (k, 1)
    rows = dl.as_strided(expanded_src_to_dst_row, shape, strides)
    terms = table[rows].astype(dl.float32)
    if bias is not None and expert_for_source_row is not None:
        dl.require(
            bias.shape[1:] == table.shape[1:] and expert_for_source_row.shape == shape
        )
        experts = dl.where(expert_for_source_row < 0, len(bias), expert_for_source_row)
        terms += bias[experts].astype(dl.float32)
    terms = dl.where(rows[..., None] >= 0, terms, 0)
    if scales is not None:
        dl.require(scales.shape == shape)
        terms *= scales[..., None].astype(dl.float32)
    total = dl.sum(terms, axis=1)
    for skip in (skip1, skip2):
        if skip is not None:
            dl.require(skip.shape == total.shape)
            total += skip.astype(dl.float32)
    out.assign(total.astype(out.dtype))
