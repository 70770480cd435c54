"""From a picture to a network's input. Scaling the colours is part of the network itself."""

from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from foveal.core.pictures import Picture, Size

Value = TypeVar("Value", np.uint8, np.float32)


@dataclass(frozen=True)
class Preprocessing:
    """Resize to the area of a square of `size_px`, in the picture's own proportions, with no padding."""

    size_px: int
    multiple_px: int

    def scale(self, picture: Size) -> float:
        """Input pixels to one of the picture's, before rounding."""
        return float(self.size_px / (picture.width * picture.height) ** 0.5)

    def input_size(self, picture: Size) -> Size:
        steps = self.scale(picture) / self.multiple_px
        return Size(*(max(1, round(side * steps)) * self.multiple_px for side in picture))

    def __call__(self, picture: Picture) -> Picture:
        return resize(picture, self.input_size(Size.of(picture)))


def resize(picture: NDArray[Value], size: Size) -> NDArray[Value]:
    """Average when shrinking, so that small objects don't alias away; interpolate when enlarging."""
    method = cv2.INTER_AREA if size.width < picture.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=method), picture.dtype)
