"""What the report shows of a network with anchors at work, on a few validation pictures."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from foveal.core.results import Detections
from foveal.data import Sample
from foveal.models.anchors import in_a_row, match_anchors
from foveal.report import Section
from foveal.report.anchors import Thought, anchors_section, thinking_section
from foveal.runtime import detection
from foveal.runtime.card import Card
from foveal.runtime.engine import Tensors
from foveal.training.lesson import Lesson

_PICTURES = 3
_SHOWN_SHARE = 0.4  # of the picture's best score


def anchor_sections(
    lesson: Lesson, classes: tuple[str, ...], grids: Sequence[Tensor], outputs_of: Callable[[Sample], Tensors]
) -> list[Section]:
    """`grids` has each map's anchors, in the pixels of a square input."""
    side_px = lesson.preprocessing.size_px
    anchors = in_a_row(grids) / side_px
    card = Card("detect", "", classes, lesson.preprocessing, (), 0, suppression=lesson.suppression)

    def think(sample: Sample) -> Thought:
        outputs, counted = outputs_of(sample), sample.objects[~sample.objects.ignored]
        rows = match_anchors(anchors, torch.tensor(counted.boxes / (sample.size * 2)).float()[None])[
            0
        ].numpy()
        matched = detection.in_pixels(anchors.numpy()[rows >= 0], sample.size)
        least = _SHOWN_SHARE * float(outputs["scores"].max())
        cells, ids = np.nonzero(outputs["scores"][0] >= least)
        boxes = detection.in_pixels(outputs["boxes"][0][cells], sample.size)
        before = Detections.of(boxes, np.array(classes)[ids], outputs["scores"][0][cells, ids])
        return Thought(
            sample,
            counted,
            matched,
            rows[rows >= 0],
            least,
            before,
            detection.decode(outputs, card, sample.size, least),
        )

    shown = sorted(
        (each for each in lesson.validation[:20] if each.classes), key=lambda each: abs(len(each.objects) - 3)
    )
    return [
        anchors_section(lesson.validation[0], [grid.numpy() / side_px for grid in grids]),
        thinking_section([think(sample) for sample in shown[:_PICTURES]], classes),
    ]
