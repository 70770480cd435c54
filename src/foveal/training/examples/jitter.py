"""The small random changes that every training picture goes through.

Hue and saturation never change: colour may be all that tells two classes apart.
"""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from foveal.core.boxes import Floats
from foveal.core.pictures import Picture

_ZOOMS = (0.68, 1.35)
_STRETCH = 1.12
_GAMMA = 1.28
_GAIN = 1.15


class Light(NamedTuple):
    gamma: float = 1.0
    gain: float = 1.0

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        return cls(_between(1 / _GAMMA, _GAMMA, rng), _between(1 / _GAIN, _GAIN, rng))

    def shine(self, picture: Picture) -> Picture:
        tones = ((np.arange(256) / 255) ** self.gamma * self.gain * 255).round().clip(0, 255)
        return np.asarray(cv2.LUT(picture, tones.astype(np.uint8)), np.uint8)


def zoomed(span: Floats | float, rng: np.random.Generator) -> Floats:
    """The width and height of a window, zoomed and stretched at random."""
    return np.asarray(
        span / _between(*_ZOOMS, rng) * _between(1 / _STRETCH, _STRETCH, rng) ** np.array([1, -1])
    )


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
