"""Non-maximum suppression: a box is kept unless a better one that is kept overlaps it.

Each turn applies that rule to all boxes at once, until nothing changes. It takes as
many turns as the longest chain of boxes that decide one another.
"""

from typing import Any

import numpy as np

import dslc.dsl as dl


def reference(boxes: Any, scores: Any, iou_threshold: float) -> Any:
    """One box at a time, in float32, whose rounding decides a close call."""
    left = np.lexsort((-scores, ~np.isnan(scores)))
    low, high = np.split(boxes.astype(np.float32), 2, 1)
    areas, kept = np.prod(high - low, 1), []
    while left.size:
        best, left = left[0], left[1:]
        sides = np.minimum(high[best], high[left]) - np.maximum(low[best], low[left])
        shared = np.prod(np.maximum(sides, 0), 1)
        iou = shared / (areas[best] + areas[left] - shared + 1e-6)
        left = left[iou <= iou_threshold]
        kept.append(best)
    return np.array(kept, np.int64)


@dl.function
def overlaps(low: dl.Value, high: dl.Value) -> dl.Value:
    ends = dl.minimum(high[:, None], high)
    return dl.maximum(ends - dl.maximum(low[:, None], low), 0)


@dl.operator("NMS", reference=reference, domain={"iou_threshold": (0, 1)})
def nms(
    boxes: dl.In[dl.float32],
    scores: dl.In[dl.float32],
    keep_indices: dl.Out[dl.int64],
    iou_threshold: float,
) -> None:
    dl.require(scores.ndim == 1 and boxes.shape == (scores.size, 4))
    order = dl.topk(scores, scores.size)[1]
    x1, y1, x2, y2 = [boxes[order, side] for side in range(4)]
    areas, shared = (x2 - x1) * (y2 - y1), overlaps(x1, x2) * overlaps(y1, y2)
    iou = shared / (areas[:, None] + areas - shared + 1e-6)
    rank = dl.arange(scores.size, dtype=dl.float32)
    beats = ~(iou <= iou_threshold) & (rank[:, None] < rank)
    kept, before = dl.ones(scores.size, dl.bool), dl.zeros(scores.size, dl.bool)
    while dl.any(kept != before):
        kept, before = ~dl.any(beats & kept[:, None], 0), kept
    keep_indices.assign(order[kept])
