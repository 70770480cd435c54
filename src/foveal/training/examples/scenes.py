"""Training pictures held with their boxes, and mosaics cut from them around the objects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from foveal.core.boxes import Floats, sides
from foveal.core.pictures import Picture, Size
from foveal.core.results import Objects
from foveal.data import Sample
from foveal.runtime.preprocessing import resize
from foveal.training.examples.jitter import Light, zoomed
from foveal.training.examples.views import PADDING, placed, read_reduced

_ANYWHERE_SHARE = 0.15
_OFF_CENTRE = 0.4
_FITS_A_TILE = 0.45  # of the mosaic's side; a larger object gets the whole of it
_DRAWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture, no larger than is needed, and its objects. `scale` brings it to the input's size."""

    picture: Picture
    objects: Objects
    scale: float

    @property
    def bytes(self) -> int:
        return self.picture.nbytes


def load_scene(sample: Sample, scale: float) -> Scene:
    """For an input that has `scale` pixels to each of the picture's."""
    picture = read_reduced(sample, scale)
    boxes = sample.objects.boxes * np.tile(np.divide(Size.of(picture), sample.size), 2)
    return Scene(picture, replace(sample.objects, boxes=boxes), max(scale, 1))


def as_they_are(scenes: Sequence[Scene], multiple_px: int) -> list[tuple[Picture, Objects]]:
    """At the input's scale, and padded to one size."""
    sizes = [Size.of(scene.picture).scaled(scene.scale) for scene in scenes]
    width, height = multiple_px * np.ceil(np.max(sizes, axis=0) / multiple_px).astype(int)
    views = []
    for scene, size in zip(scenes, sizes, strict=True):
        canvas = np.full((height, width, 3), PADDING, np.uint8)
        canvas[: size.height, : size.width] = resize(scene.picture, size)
        views.append((canvas, replace(scene.objects, boxes=scene.objects.boxes * scene.scale)))
    return views


class Mosaics:
    """Squares of one tile or four, each around an object, so that few of a step's pixels are empty."""

    def __init__(self, scenes: Sequence[Scene], evenness: float, rng: np.random.Generator) -> None:
        self._scenes, self._rng = scenes, rng
        self._aims = self._endless_aims(evenness)

    def draw(self, side_px: int, zoom: float = 1.0) -> tuple[Picture, Objects]:
        """A square whose objects are `zoom` times as large as the input shows them, give or take."""
        canvas, first = np.empty((side_px, side_px, 3), np.uint8), next(self._aims)
        windows = [(0, 0, side_px, side_px)]
        if sides(first[1][None]).max() * first[0].scale * zoom < _FITS_A_TILE * side_px:
            x, y = (self._rng.uniform(0.35, 0.65, 2) * side_px).astype(int).tolist()
            windows = [(0, 0, x, y), (x, 0, side_px, y), (0, y, x, side_px), (x, y, side_px, side_px)]
        aims = [first, *(next(self._aims) for _ in windows[1:])]
        parts = [self._paste(canvas, window, *aim, zoom) for window, aim in zip(windows, aims, strict=True)]
        columns = {
            each.name: np.concatenate([getattr(part, each.name) for part in parts])
            for each in fields(Objects)
        }
        return canvas, Objects(**columns)

    def _endless_aims(self, evenness: float) -> Iterator[tuple[Scene, Floats]]:
        """A scene and a box in it: any point, or an object, the more often if it is rare or alone."""
        rng, counted = self._rng, [scene.objects[~scene.objects.ignored] for scene in self._scenes]
        counts = Counter(label for each in counted for label in each.labels.tolist())
        owners = np.repeat(np.arange(len(counted)), [len(each) for each in counted])
        boxes = np.concatenate([each.boxes for each in counted])
        weights = np.array(
            [
                counts[label] ** -evenness / len(each) ** 0.5
                for each in counted
                for label in each.labels.tolist()
            ]
        )
        weights = np.append(weights, _ANYWHERE_SHARE * weights.sum() or 1)
        while True:
            for row in rng.choice(len(weights), _DRAWS_AT_ONCE, p=weights / weights.sum()):
                if row < len(boxes):
                    yield self._scenes[owners[row]], boxes[row]
                else:
                    scene = self._scenes[int(rng.integers(len(self._scenes)))]
                    yield scene, np.tile(rng.random(2) * Size.of(scene.picture), 2)

    def _paste(
        self, canvas: Picture, window: tuple[int, int, int, int], scene: Scene, aim: Floats, zoom: float
    ) -> Objects:
        left, top, right, bottom = window
        room, extent = np.array([right - left, bottom - top]), np.array(Size.of(scene.picture))
        scale = scene.scale * zoom / zoomed(1, self._rng)
        scale /= max(1, *((aim[2:] - aim[:2]) * scale / (1.2 * room)))  # most of the object is in view
        span = room / scale
        corner = (aim[:2] + aim[2:] - span) / 2
        corner += self._rng.uniform(-_OFF_CENTRE, _OFF_CENTRE, 2) * np.maximum(
            span - (aim[2:] - aim[:2]), span / 4
        )
        shift = -scale * corner.clip(np.minimum(extent - span, 0), np.maximum(extent - span, 0))
        # OpenCV puts a pixel's centre at its index, where a box has its corner.
        matrix = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
        tile = cv2.warpAffine(scene.picture, matrix, room.tolist(), borderValue=PADDING)
        canvas[top:bottom, left:right] = Light.draw(self._rng).shine(np.asarray(tile, np.uint8))
        objects = placed(scene.objects, scale, shift, Size(*room.tolist()))
        return replace(objects, boxes=np.add(objects.boxes, (left, top, left, top)))
