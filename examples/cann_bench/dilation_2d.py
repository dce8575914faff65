"""The greatest sum of a pixel and a filter's element, in each window of a channel.

`pads` is top, bottom, left and right, and serves unless the padding is "SAME". With
"CALCULATED", `ceil_mode` keeps a last window that reaches past the padding.
"""

from typing import Any, Literal

import numpy as np

import dslc.dsl as dl


def reference(x: Any, filter: Any, **given: Any) -> Any:
    if given["data_format"] == "NCHW":
        moved = x.transpose(0, 2, 3, 1), filter.transpose(1, 2, 0)
        return reference(*moved, **given | {"data_format": "NHWC"}).transpose(
            0, 3, 1, 2
        )
    (_, down, across, _), (_, high, wide, _) = given["strides"], given["rates"]
    reach = (np.array(filter.shape[:2]) - 1) * (high, wide) + 1
    pads = np.reshape(given["pads"], (2, 2))
    if given["padding_mode"] == "SAME":
        spare = np.maximum(reach - 1 - (np.array(x.shape[1:3]) - 1) % (down, across), 0)
        pads = np.stack([spare // 2, spare - spare // 2], 1)
    if given["padding_mode"] == "CALCULATED" and given["ceil_mode"]:
        pads[:, 1] += (down - 1, across - 1)
    padded = np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=-np.inf)
    every = np.lib.stride_tricks.sliding_window_view(padded, reach, (1, 2))
    windows = every[:, ::down, ::across, :, ::high, ::wide]
    return np.max(windows + filter.transpose(2, 0, 1), (4, 5))


@dl.operator("Dilation2D", reference=reference)
def dilation_2d(
    x: dl.In[dl.float16],
    filter: dl.In[dl.float16],
    y: dl.Out[dl.float16],
    strides: list[int],
    rates: list[int],
    padding_mode: Literal["SAME", "VALID", "CALCULATED"] = "SAME",
    pads: list[int] = (0, 0, 0, 0),
    ceil_mode: bool = False,
    data_format: Literal["NHWC", "NCHW"] = "NHWC",
) -> None:
    dl.require(min(strides + rates) > 0)
    (_, down, across, _), (_, high, wide, _) = strides, rates
    channel = 3 if data_format == "NHWC" else 1
    image, taps = dl.moveaxis(x, channel, 3), dl.moveaxis(filter, channel - 1, 0)
    dl.require(taps.shape[:-2] == image.shape[3:])
    rows, columns = (taps.shape[1] - 1) * high + 1, (taps.shape[2] - 1) * wide + 1
    top, bottom, left, right = pads
    if padding_mode == "SAME":
        tall = max(rows - 1 - (image.shape[1] - 1) % down, 0)
        broad = max(columns - 1 - (image.shape[2] - 1) % across, 0)
        top, bottom, left, right = tall // 2, -(-tall // 2), broad // 2, -(-broad // 2)
    if padding_mode == "CALCULATED" and ceil_mode:
        bottom, right = bottom + down - 1, right + across - 1
    widths = ((0, 0), (top, bottom), (left, right), (0, 0))
    padded = dl.pad(image, widths, constant_values=-dl.inf)
    every = dl.sliding_window_view(padded, (rows, columns), (1, 2))
    result = dl.max(every[:, ::down, ::across, :, ::high, ::wide] + taps, axis=(4, 5))
    y.shape = dl.moveaxis(result, 3, channel).shape
    dl.moveaxis(y, channel, 3)[...] = result
