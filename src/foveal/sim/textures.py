"""Repeating patterns, computed once and looked up for a whole picture at a time."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.core.boxes import Floats
from foveal.sim.world import Pattern

_TILE = 256
_CELL = _TILE + 1  # a repeated row and column, so that interpolation wraps
_BLURS = 7
_UNIT = 160  # the byte that stands for 1: OpenCV looks up bytes over three times as fast as floats


@cache
def noise(finest: float, coarsest: float) -> Floats:
    """A seamless tile of mean 0 and deviation 1, with features between two sizes in texels."""
    frequency = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE))
    gain = np.exp(-((frequency * finest) ** 2)) * frequency / (frequency**2 + coarsest**-2) ** 1.2
    white = np.random.default_rng(round(coarsest)).standard_normal((_TILE, _TILE))
    field = np.fft.irfft2(np.fft.rfft2(white) * gain)
    return np.asarray(field / field.std(), np.float32)


def sample(patterns: Floats, s: Floats, t: Floats) -> Floats:
    """Each pixel's share of accent colour and its brightness, at `(s, t)` periods: (H, W) -> (2, H, W)."""
    # A pixel that spans many texels reads a blurred copy, or far patterns would sparkle.
    steps = [cv2.absdiff(values, np.roll(values, 1, axis)) for values in (s, t) for axis in (0, 1)]
    span = np.maximum(np.maximum(steps[0], steps[1]), np.maximum(steps[2], steps[3]))
    blur = np.floor(np.log2(np.clip(span * _TILE, 1, 2 ** (_BLURS - 1))))
    across, down = (s - np.floor(s)) * _TILE + blur * _CELL, (t - np.floor(t)) * _TILE + patterns * _CELL
    layers = [cv2.remap(layer, across, down, cv2.INTER_LINEAR) for layer in _atlas()]
    return np.array(layers, np.float32) / _UNIT


@cache
def _atlas() -> NDArray[np.uint8]:
    """Both layers of every tile: a row of cells a pattern, each cell twice as blurred as the last."""
    atlas = np.empty((2, len(Pattern), _CELL, _BLURS, _CELL), np.uint8)
    for pattern in Pattern:
        for layer, values in enumerate(_tile(pattern)):
            tile = np.clip(np.full((_TILE, _TILE), values, np.float32) * _UNIT, 0, 255).astype(np.uint8)
            wrapped = np.pad(tile, _TILE // 4, "wrap")
            for blur in range(_BLURS):
                blurred = cv2.blur(wrapped, (2**blur | 1,) * 2) if blur else wrapped
                atlas[layer, pattern, :, blur] = blurred[_TILE // 4 :, _TILE // 4 :][:_CELL, :_CELL]
    return atlas.reshape(2, len(Pattern) * _CELL, _BLURS * _CELL)


def _tile(pattern: Pattern) -> tuple[ArrayLike, ArrayLike]:
    """The share of accent colour and the brightness. On a wall, `t` runs upward."""
    t, s = np.indices((_TILE, _TILE)) / _TILE
    fine, lumpy, broad = noise(1, 3), noise(7, 18), noise(4, 110)
    match pattern:
        case Pattern.PLAIN:
            return 0, 1 + 0.02 * broad
        case Pattern.GRASS:
            return np.clip(0.45 + 0.25 * broad, 0, 1), 1 + 0.075 * fine + 0.025 * lumpy
        case Pattern.GRIT:
            return np.clip(0.4 + 0.2 * broad, 0, 1), 1 + 0.045 * fine
        case Pattern.PAVING:
            course = (t * 6).astype(int)
            along = (s * 4 + course / 2) % 4
            slabs = fine[course * 9, along.astype(int) * 9]
            return (along % 1 < 0.04) | (t * 6 % 1 < 0.06), 1 + 0.04 * slabs + 0.02 * (fine + broad)
        case Pattern.LEAVES:
            return np.clip(0.4 + 0.7 * lumpy, 0, 1), 1 + 0.13 * np.minimum(lumpy, 0.6) + 0.08 * fine
        case Pattern.WINDOWS:
            inset = np.minimum(0.2 - abs(s - 0.5), 0.23 - abs(t - 0.56))
            glass = (inset > 0) & (abs(s - 0.5) > 0.008) & (abs(t - 0.64) > 0.007)
            sill = (abs(s - 0.5) < 0.24) & (abs(t - 0.295) < 0.012)
            wall = 1 + 0.02 * fine + 0.012 * broad - 0.06 * (t * 16 % 1 < 0.2) - 0.12 * (t > 0.97)
            return glass, np.select([glass, inset > -0.025, sill], [0.3 + 1.4 * t, 1.22, 0.62], wall)
        case Pattern.CRATE:
            inset = np.minimum(0.38 - np.maximum(abs(s - 0.5), abs(t - 0.5)), abs(s - t) * 0.7 - 0.05)
            gaps = (inset > 0) & ((inset < 0.02) | (t * 6 % 1 < 0.08))
            return inset > 0, 1 + 0.04 * lumpy - 0.35 * gaps
        case Pattern.STRIPES:
            return t < 0.45, 1
        case Pattern.CHECKS:
            return 0.5 * (s < 0.5) + 0.5 * (t < 0.5), 1
        case Pattern.DASHES:
            return s < 0.5, 1 + 0.045 * fine
