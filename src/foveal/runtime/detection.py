"""From a detector's candidates to one box an object."""

import numpy as np

from foveal.core.boxes import Floats, clip, iou
from foveal.core.pictures import Size
from foveal.core.results import Detections
from foveal.runtime.card import Card, Suppression
from foveal.runtime.engine import Tensors

_MOST_CANDIDATES = 1500


def decode(outputs: Tensors, card: Card, picture: Size, threshold: float) -> Detections:
    """Take `boxes` (1, N, 4), in fractions of the picture, and `scores` (1, N, classes). Best comes first."""
    boxes = in_pixels(outputs["boxes"][0], picture)
    scores = outputs["scores"][0] * (boxes[:, 2:] > boxes[:, :2]).all(axis=1, keepdims=True)
    # Candidates under the threshold still vote, so that a box is the same at every threshold.
    rows, ids = np.nonzero(scores >= card.suppression.lowest_score)
    order = np.argsort(-scores[rows, ids], kind="stable")[:_MOST_CANDIDATES]
    rows, ids = rows[order], ids[order]
    scores, merged = scores[rows, ids], boxes[rows]
    kept = np.zeros(len(rows), bool)
    for class_id in np.unique(ids[scores >= threshold]):
        members = np.flatnonzero(ids == class_id)
        winners, merged_boxes = suppress(merged[members], scores[members], card.suppression)
        kept[members[winners]], merged[members[winners]] = True, merged_boxes
    found = Detections.of(merged, np.asarray(card.classes)[ids], scores)
    return found[kept].above(threshold)[: card.suppression.most]


def in_pixels(fractions: Floats, picture: Size) -> Floats:
    """(N, 4) boxes, cut at the picture's edges."""
    return clip(fractions * np.array(picture * 2, np.float32), width=picture.width, height=picture.height)


def suppress(boxes: Floats, scores: Floats, rule: Suppression) -> tuple[list[int], Floats]:
    """Non-maximum suppression of boxes in falling order of score: the rows that stay, and their boxes.

    Merged, a box is the mean of those that overlap it, weighted by score and overlap.
    """
    overlaps = iou(boxes, boxes)
    np.fill_diagonal(overlaps, 1)  # a box of no size too
    same = overlaps > rule.iou
    beaten = np.zeros(len(boxes), bool)
    winners = []
    for row in range(len(boxes)):
        if not beaten[row]:
            winners.append(row)
            beaten |= same[row]
    if not rule.merge:
        return winners, boxes[winners]
    votes = same[winners] * overlaps[winners] ** 2 * scores
    # Not a matrix product: BLAS would wake threads of its own, which take cores from the engine.
    return winners, np.einsum("wn,nc->wc", votes / votes.sum(axis=1, keepdims=True), boxes)
