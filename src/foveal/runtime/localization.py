"""From a detector's candidates to the largest object."""

import numpy as np

from foveal.core.boxes import Floats, area
from foveal.core.pictures import Size
from foveal.core.results import Localization
from foveal.runtime.card import Card
from foveal.runtime.detection import in_pixels, suppress
from foveal.runtime.engine import Tensors

_MOST_CANDIDATES = 100
_EVEN_SCORE = 0.4  # a candidate of this score is as likely an object as not
_SHARPNESS = 2.0
_SIZE_DOUBT = 0.15  # boxes whose areas differ by this share may be in either order


def decode(outputs: Tensors, card: Card, picture: Size, threshold: float) -> Localization:
    """Take `boxes` (1, N, 4) and `scores` (1, N, classes). The answer is given however improbable it is.

    A candidate is the largest object if it is an object and no larger candidate is. Each votes for its
    classes by that probability.
    """
    scores = outputs["scores"][0].astype(np.float64) + 1e-9
    order = np.argsort(-scores.max(axis=1), kind="stable")[:_MOST_CANDIDATES]
    scores, boxes = scores[order], in_pixels(outputs["boxes"][0][order], picture)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
    kept, boxes = suppress(boxes, scores.max(axis=1), card.suppression)
    scores = scores[kept]
    votes = _chances_of_largest(boxes, scores.max(axis=1))[:, None] * scores / scores.sum(1, keepdims=True)
    best = votes.sum(axis=0).argmax()
    return Localization(
        card.classes[best], float(votes[:, best].sum() / votes.sum()), boxes[votes[:, best].argmax()]
    )


def _chances_of_largest(boxes: Floats, scores: Floats) -> Floats:
    real = scores**_SHARPNESS / (
        scores**_SHARPNESS + (np.abs(1 - scores) * _EVEN_SCORE / (1 - _EVEN_SCORE)) ** _SHARPNESS
    )
    sizes = np.log(area(boxes) + 1)
    outgrown = (1 + np.tanh((sizes - sizes[:, None]) / (2 * _SIZE_DOUBT))) / 2  # row by column
    np.fill_diagonal(outgrown, 0)
    return np.asarray(real * (1 - outgrown * real).prod(axis=1) + 1e-30)
