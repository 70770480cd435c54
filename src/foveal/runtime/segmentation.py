"""From a segmenter's grid of logits to a class for each of the picture's pixels."""

import cv2
import numpy as np

from foveal.core.boxes import Floats
from foveal.core.masks import IGNORED, Segmentation
from foveal.core.pictures import Size
from foveal.runtime.card import Card
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import resize

_COARSE_CELL_PX = 32  # from this many pixels a cell, ruling classes out costs little beside enlarging them


def decode(outputs: Tensors, card: Card, picture: Size, threshold: float) -> Segmentation:
    """Take `logits` (1, classes, h, w), whose grid covers the picture. Ties go to the earlier class.

    A pixel whose best class is less probable than `threshold` is `IGNORED`.
    """
    logits = np.ascontiguousarray(outputs["logits"][0], np.float32)
    is_coarse = picture.width * picture.height >= _COARSE_CELL_PX * logits[0].size
    first, *others = _contenders(logits) if is_coarse else range(len(logits))
    # A class at a time: quicker than an argmax across planes, and memory doesn't grow with the classes.
    best = resize(logits[first], picture)
    mask = np.full(best.shape, first, np.uint8)
    for place in others:
        plane = resize(logits[place], picture)
        np.maximum(mask, np.greater(plane, best).view(np.uint8) * np.uint8(place), out=mask)
        np.maximum(best, plane, out=best)
    if threshold > 0:
        total = np.zeros_like(best)
        for coarse in logits:
            plane = resize(coarse, picture)
            total += np.exp(np.subtract(plane, best, out=plane), out=plane)
        mask[total > 1 / threshold] = IGNORED
    return Segmentation(mask, card.classes)


def _contenders(logits: Floats) -> list[int]:
    """The classes that may win somewhere. Between four grid points, a logit stays within their range."""
    corners = np.ones((2, 2), np.uint8)
    floor = np.max([cv2.erode(plane, corners) for plane in logits], axis=0)
    return [place for place, plane in enumerate(logits) if not (cv2.dilate(plane, corners) < floor).all()]
