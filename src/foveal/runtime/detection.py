"""From a detector's candidates to one box an object."""

from collections.abc import Sequence

import numpy as np

from foveal.core.boxes import Floats, clip, iou
from foveal.core.pictures import Size
from foveal.core.results import Detections
from foveal.runtime.engine import Tensors

LOWEST_SCORE = 0.005
MOST_DETECTIONS = 500
_MOST_CANDIDATES = 1500
_SAME_OBJECT_IOU = 0.6


def decode(outputs: Tensors, classes: Sequence[str], picture: Size, threshold: float) -> Detections:
    """Take `boxes` (1, N, 4), in fractions of the picture, and `scores` (1, N, classes). Best comes first."""
    boxes = clip(
        outputs["boxes"][0] * np.array(picture * 2, np.float32), width=picture.width, height=picture.height
    )
    scores = outputs["scores"][0] * (boxes[:, 2:] > boxes[:, :2]).all(axis=1, keepdims=True)
    # Candidates under the threshold still vote, so that a box is the same at every threshold.
    rows, ids = np.nonzero(scores >= LOWEST_SCORE)
    order = np.argsort(-scores[rows, ids], kind="stable")[:_MOST_CANDIDATES]
    rows, ids = rows[order], ids[order]
    scores, merged = scores[rows, ids], boxes[rows]
    kept = np.zeros(len(rows), bool)
    for class_id in np.unique(ids[scores >= threshold]):
        members = np.flatnonzero(ids == class_id)
        winners, merged_boxes = suppress(merged[members], scores[members], _SAME_OBJECT_IOU)
        kept[members[winners]], merged[members[winners]] = True, merged_boxes
    found = Detections.of(merged, np.asarray(classes)[ids], scores)
    return found[kept].above(threshold)[:MOST_DETECTIONS]


def suppress(boxes: Floats, scores: Floats, max_iou: float) -> tuple[list[int], Floats]:
    """Non-maximum suppression of boxes in falling order of score: the rows that stay, and their boxes.

    Each box that stays is the mean of those that overlap it, weighted by score and overlap.
    """
    overlaps = iou(boxes, boxes)
    same = overlaps > max_iou
    beaten = np.zeros(len(boxes), bool)
    winners = []
    for row in range(len(boxes)):
        if not beaten[row]:
            winners.append(row)
            beaten |= same[row]
    votes = same[winners] * overlaps[winners] ** 2 * scores
    # Not a matrix product: BLAS would wake threads of its own, which take cores from the engine.
    return winners, np.einsum("wn,nc->wc", votes / votes.sum(axis=1, keepdims=True), boxes)
