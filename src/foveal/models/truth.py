"""A batch's labelled boxes, as every loss on boxes takes them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from foveal.core.results import Objects

NO_OBJECT = -1
"""The class of a region that is neither object nor background, and of the empty boxes that pad a batch."""


class Truth(NamedTuple):
    """`boxes` (B, G, 4) in input pixels, their `classes` (B, G), and which views are `mirrored` (B,)."""

    boxes: Tensor
    classes: Tensor
    mirrored: Tensor

    @classmethod
    def of(cls, views: Sequence[Objects], names: Sequence[str], mirrored: Sequence[bool]) -> Self:
        boxes = np.zeros((len(views), max(1, *map(len, views)), 4), np.float32)
        classes = np.full(boxes.shape[:2], NO_OBJECT)
        for row, objects in enumerate(views):
            ids = list(map(names.index, objects.labels.tolist()))
            boxes[row, : len(objects)] = objects.boxes
            classes[row, : len(objects)] = np.where(objects.ignored, NO_OBJECT, ids)
        return cls(torch.from_numpy(boxes), torch.from_numpy(classes), torch.tensor(mirrored))
