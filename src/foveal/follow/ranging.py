"""From the target's box to its bearing and range."""

import math

import numpy as np

from foveal.core.boxes import Floats
from foveal.core.camera import Intrinsics
from foveal.core.depth import Depth
from foveal.follow.steps import Fix

_EDGE_SHARE = 0.01  # a model's box of something that is cut stops about this short of the frame's edge
_NEAR_QUANTILE = 0.3  # under the median, as background shows between limbs


def locate(box: Floats, lens: Intrinsics, height_m: float, depth_m: Depth | None) -> Fix:
    """By `depth_m`, which covers the picture at any size, or where that has no reading, by `height_m`."""
    x0, y0, x1, y1 = box.tolist()
    shares = box / np.tile(lens.size, 2)
    bearing, cut = lens.bearing((x0 + x1) / 2), bool(min(*shares[:2], *(1 - shares[2:])) <= _EDGE_SHARE)
    read_m = None if depth_m is None else _depth_within(shares, depth_m)
    along_m = read_m or lens.focal_px * height_m / max(y1 - y0, 1)
    return Fix(bearing, along_m / math.cos(bearing), along_m, cut)


def height_at(box: Floats, lens: Intrinsics, range_m: float) -> float:
    """How tall the thing in a box is, if it is at this range."""
    return range_m / locate(box, lens, 1, None).range_m


def _depth_within(shares: Floats, depth_m: Depth) -> float | None:
    """From the readings in the middle third of a box, which is given in shares of the picture."""
    start, end = shares.reshape(2, 2) * depth_m.shape[::-1]
    (x0, y0), (x1, y1) = (
        np.floor((2 * start + end) / 3).astype(int),
        np.ceil((start + 2 * end) / 3).astype(int),
    )
    window = depth_m[y0:y1, x0:x1]
    readings = window[np.isfinite(window) & (window > 0)]
    return float(np.quantile(readings, _NEAR_QUANTILE, method="lower")) if readings.size else None
