"""Mosaics of tiles cut around the labelled regions, so that few of a step's pixels are empty background.

A tile is about twice as wide as its region. A speck then costs a sixteenth of what a large region does,
and is seen that much more often.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from foveal.core.boxes import Floats
from foveal.core.masks import BACKGROUND, Mask, resize_mask
from foveal.core.pictures import Picture, Size
from foveal.data import Sample
from foveal.runtime.preprocessing import Preprocessing, resize
from foveal.training.examples.jitter import Light, zoomed
from foveal.training.examples.views import read_reduced

_HALVINGS = 2  # from a mosaic's side to its smallest tile's
_CONTEXT = 2.0
_ANYWHERE_SHARE = 0.3  # of the pixels: tiles cut at random, which teach what is not an object
_SHRUNK_SHARE = 0.3  # of the tiles: a larger region of the same class, shrunk to stand in
_OFF_CENTRE = 0.3
_DRAWS_AT_ONCE = 4096
_MOST_REGIONS_A_CLASS = 16  # in a picture; the rest are crumbs


@dataclass(frozen=True, eq=False)
class Shelved:
    """A picture and its mask, no larger than the network's input. `scale` brings them to that size.

    `regions` has a row for each connected part of a class: the class, left, top, width, height and area.
    """

    picture: Picture
    mask: Mask
    scale: float
    regions: NDArray[np.int32]

    @property
    def bytes(self) -> int:
        return self.picture.nbytes + self.mask.nbytes


def shelve(sample: Sample, classes: Sequence[str], preprocessing: Preprocessing) -> Shelved:
    scale = preprocessing.scale(sample.size)
    picture = read_reduced(sample, scale)
    mask = resize_mask(sample.segmentation().numbered(classes), Size.of(picture))
    regions = [np.empty((0, 6), np.int32)]
    for number in sorted(classes.index(name) for name in sample.classes.intersection(classes) - {BACKGROUND}):
        parts = cv2.connectedComponentsWithStats(np.equal(mask, number).view(np.uint8))[2][1:]
        largest = parts[np.argsort(-parts[:, -1], kind="stable")[:_MOST_REGIONS_A_CLASS]]
        regions.append(np.insert(largest, 0, number, axis=1))
    return Shelved(picture, mask, max(scale, 1), np.concatenate(regions))


class Tile(NamedTuple):
    picture: Picture
    mask: Mask


def mosaics(shelved: Sequence[Shelved], side_px: int, rng: np.random.Generator) -> Iterator[Tile]:
    """Endless squares of `side_px`. Each tile waits for three more of its size, to make one of the next."""
    waiting: defaultdict[int, list[Tile]] = defaultdict(list)
    for tile in tiles(shelved, side_px, rng):
        while (side := len(tile.mask)) < side_px:
            waiting[side].append(tile)
            if len(waiting[side]) < 4:
                break
            tile = Tile(*map(_two_by_two, zip(*waiting.pop(side), strict=True)))
        else:
            yield Tile(Light.draw(rng).shine(tile.picture), tile.mask)


def tiles(shelved: Sequence[Shelved], side_px: int, rng: np.random.Generator) -> Iterator[Tile]:
    """Endless tiles, of `side_px` or a half or quarter of it. Each class gets the same share of pixels."""
    owners = np.repeat(np.arange(len(shelved)), [len(each.regions) for each in shelved])
    regions = np.concatenate([each.regions for each in shelved])
    classes, corners, spans = regions[:, 0], regions[:, 1:3], regions[:, 3:5]
    extents = spans.max(axis=1) * np.array([each.scale for each in shelved])[owners]
    sides = side_px >> np.log2(side_px / (_CONTEXT * extents)).clip(0, _HALVINGS).astype(int)
    kin = {number: np.flatnonzero(classes == number) for number in np.unique(classes)}
    anywhere_px = side_px // 2
    chances = np.append(_pixel_shares(classes, sides) / sides**2, _ANYWHERE_SHARE / anywhere_px**2)
    while True:
        for row in rng.choice(len(chances), _DRAWS_AT_ONCE, p=chances / chances.sum()):
            if row == len(regions):
                source = shelved[int(rng.integers(len(shelved)))]
                yield _cut(source, rng.random(2) * Size.of(source.mask), 1, anywhere_px, rng)
                continue
            shown = kin[classes[row]][rng.integers(len(kin[classes[row]]))]
            if rng.random() > _SHRUNK_SHARE or extents[shown] < extents[row]:
                shown = row
            point = corners[shown] + rng.random(2) * spans[shown]
            yield _cut(shelved[owners[shown]], point, extents[row] / extents[shown], int(sides[row]), rng)


def _pixel_shares(classes: np.ndarray, sides: np.ndarray) -> Floats:
    """Within a class, a size of tile gets pixels by the square root of how many regions it suits."""
    _, group, members = np.unique(
        np.column_stack([classes, sides]), axis=0, return_inverse=True, return_counts=True
    )
    shares = members[group] ** -0.5
    shares /= np.bincount(classes, shares)[classes]
    return np.asarray((1 - _ANYWHERE_SHARE) * shares / max(shares.sum(), 1))


def _cut(source: Shelved, point: Floats, shrink: float, side_px: int, rng: np.random.Generator) -> Tile:
    extent = np.array(Size.of(source.mask))
    span = zoomed(side_px / (source.scale * shrink), rng)
    span = np.maximum(span / max(1, *(span / extent)), 1).round().astype(int)
    corner = point - span * (0.5 + rng.uniform(-_OFF_CENTRE, _OFF_CENTRE, 2))
    (left, top), (width, height) = corner.round().astype(int).clip(0, extent - span), span
    window, size = np.s_[top : top + height, left : left + width], Size(side_px, side_px)
    return Tile(resize(source.picture[window], size), resize_mask(source.mask[window], size))


def _two_by_two(parts: Sequence[Picture]) -> Picture:
    return np.asarray(cv2.vconcat([cv2.hconcat(parts[:2]), cv2.hconcat(parts[2:])]), np.uint8)
