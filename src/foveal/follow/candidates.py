"""Whatever a model found, as boxes that may be the target."""

from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from foveal.core.boxes import Floats, from_xywh, iou, sides
from foveal.core.errors import FovealError
from foveal.core.masks import BACKGROUND, Segmentation
from foveal.core.pictures import Picture
from foveal.core.results import Detections, Localization

_DOUBTFUL_SHARE = 0.4  # of the model's threshold: enough to keep a lock, though not to make one
_SAME_OBJECT_IOU = 0.7
_MOST = 24
_LEAST_REGION_PX = 12
_GAP_SHARE = 0.01  # pieces of a region this near, as a share of the picture, are one object


class Finder(Protocol):
    """A `foveal.Model`, or anything else that answers as one does."""

    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def threshold(self) -> float: ...
    def __call__(self, picture: Picture, *, threshold: float | None = None) -> Any: ...


class Candidate(NamedTuple):
    box: Floats
    score: float
    """For the target's class. Objects of other classes have 0, and are watched as they may hide it."""
    sure: bool
    """Whether the model would report it, and as of the target's class before any other."""


def candidates(found: Detections, name: str, threshold: float) -> list[Candidate]:
    """One for each object, however many classes it was given, with the likeliest to be a `name` first."""
    found = found[
        np.flatnonzero(np.isfinite(found.boxes).all(axis=1) & (sides(found.boxes).min(axis=1) >= 1))
    ]
    found = found[np.argsort(-found.scores, kind="stable")]
    same, own = iou(found.boxes, found.boxes) > _SAME_OBJECT_IOU, found.scores * (found.labels == name)
    objects = [
        Candidate(found.boxes[row], float(own[same[row]].max()), bool(own[row] and own[row] >= threshold))
        for row in np.flatnonzero(~np.tril(same, -1).any(axis=1))
    ]
    return sorted(objects, key=lambda candidate: -candidate.score)[:_MOST]


def detect(model: Finder, picture: Picture, name: str | None) -> Detections:
    """Any task's answer as boxes, doubtful ones included. Of a segmenter's, those of `name`, if given."""
    match found := model(picture, threshold=_DOUBTFUL_SHARE * model.threshold):
        case Detections():
            return found
        case Localization():
            return Detections.of(found.box, [found.label], [found.score])
        case Segmentation():
            return _regions(found, [name] if name else list(found.areas.keys() - {BACKGROUND}))
    remedy = "Give a detection, localization or segmentation model, or draw a box"
    raise FovealError("the model", "says what is in a picture, but not where", remedy)


def _regions(found: Segmentation, names: list[str]) -> Detections:
    """A box around each region. A mask has no scores, so a region's is its size beside the largest one's."""
    bridge = np.ones((2 * round(_GAP_SHARE * max(found.mask.shape)) + 1,) * 2, np.uint8)
    boxes, labels, areas = [], [], []
    for name in names:
        pixels = found[name].view(np.uint8)
        outlines, _ = cv2.findContours(cv2.dilate(pixels, bridge), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        for x, y, width, height in map(cv2.boundingRect, outlines):
            window = pixels[y : y + height, x : x + width]
            if (area := cv2.countNonZero(window)) >= _LEAST_REGION_PX:
                boxes.append(np.add(cv2.boundingRect(window), (x, y, 0, 0)))
                labels.append(name)
                areas.append(area)
    corners = from_xywh(np.array(boxes, np.float64).reshape(-1, 4))
    return Detections.of(corners, np.array(labels), np.divide(areas, max(areas, default=1)))
