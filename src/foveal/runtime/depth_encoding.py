"""From metric depth to what a network takes. All the arithmetic is on float32 metres."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from foveal.core.boxes import Floats
from foveal.core.depth import Depth
from foveal.core.pictures import Picture
from foveal.render.settings import Axis
from foveal.runtime.engine import Tensors

MEASURES = 4
_FOCAL_PX = 570  # of a usual depth camera. It only brings the measures near 1: any other serves as well.
_LEAST_RELIEF_M = 0.002
_DIMMEST = 0.1  # so that the farthest reading differs from none


@dataclass(frozen=True)
class DepthEncoding:
    """`normals` gives a `picture` for a pretrained backbone, and `nearness` a float `depth` from 0 to 1."""

    kind: Literal["normals", "nearness"]
    range_m: tuple[float, float] | None = None
    """Where the training readings lay. None after meshes, whose size and distance mean nothing."""
    up: Axis | None = None
    """The axis that points up in a mesh, if training was told."""

    def __call__(self, depth_m: Depth, size_px: int) -> Tensors:
        """(H, W) -> tensors without their batch axis."""
        shown = cropped(depth_m)
        square = framed(shown, size_px)
        readings = square[::2, ::2][square[::2, ::2] > 0]
        near_m, middle_m, far_m = np.quantile(readings, (0.02, 0.5, 0.98)) if readings.size else (1, 1, 1)
        relief_m = max(far_m - near_m, _LEAST_RELIEF_M)
        if self.kind == "nearness":
            return {"depth": nearness(square, *(self.range_m or (near_m, near_m + relief_m)))[..., None]}
        measures = np.log([middle_m, relief_m, *np.multiply(shown.shape, middle_m / _FOCAL_PX)])
        return {
            "picture": normals(square, nearness(square, near_m, near_m + relief_m)),
            "measures": (measures * (self.range_m is not None)).astype(np.float32),
        }


def cropped(depth_m: Depth) -> Depth:
    return depth_m[readings_window(depth_m)]


def readings_window(depth_m: Depth, margin: float = 0.0) -> tuple[slice, slice]:
    """The least box that holds every reading, with a `margin` that is a share of its size."""
    left, top, width, height = cv2.boundingRect(np.greater(depth_m, 0).view(np.uint8))
    if not width:
        return np.s_[:, :]
    reach = round(margin * max(width, height))
    return np.s_[max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach]


def framed(depth_m: Depth, size_px: int) -> Depth:
    """Fitted to the middle of a square. Readings are averaged with readings, and never with holes."""
    height, width = (max(1, round(side * size_px / max(depth_m.shape))) for side in depth_m.shape)
    method = cv2.INTER_AREA if 2 * width <= depth_m.shape[1] else cv2.INTER_LINEAR
    total, share = (
        cv2.resize(plane, (width, height), interpolation=method)
        for plane in (depth_m, np.greater(depth_m, 0).astype(np.float32))
    )
    square = np.zeros((size_px, size_px), np.float32)
    top, left = (size_px - height) // 2, (size_px - width) // 2
    np.divide(total, share, out=square[top : top + height, left : left + width], where=share > 0.3)
    return square


def nearness(depth_m: Depth, near_m: float, far_m: float) -> Floats:
    """1 at `near_m`, dim at `far_m`, and 0 with no reading."""
    share = (depth_m - np.float32(near_m)) * np.float32((_DIMMEST - 1) / (far_m - near_m)) + 1
    return np.asarray(share.clip(_DIMMEST, 1) * (depth_m > 0), np.float32)


def normals(depth_m: Depth, near: Floats) -> Picture:
    """Red and green say how the surface leans across and down, blue how `near` it is, and black is a hole.

    Slopes are relative to the picture's usual one, so neither the lens nor the object's size matters.
    """
    read = np.greater(depth_m, 0).astype(np.float32)
    # A hole takes its neighbours' depth, so that its rim is no cliff.
    around = cv2.blur(depth_m, (3, 3)) / np.maximum(cv2.blur(read, (3, 3)), np.float32(1e-3))
    filled = np.where(read, depth_m, around)
    across, down = (cv2.Sobel(filled, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    steepness = across * across + down * down
    slopes = steepness[::3, ::3][read[::3, ::3] > 0]
    usual = max(float(np.median(slopes)) if slopes.size else 0, (_LEAST_RELIEF_M / len(depth_m)) ** 2)
    scale = 127 / np.sqrt(steepness + np.float32(usual))
    planes = [(128 + across * scale) * read, (128 - down * scale) * read, 255 * near]
    return np.asarray(cv2.merge(planes), np.uint8)
