"""Samples whose truth is held in memory."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from foveal.core.masks import Segmentation
from foveal.core.pictures import Size
from foveal.data import Sample


def segmentation(rows, classes):
    return Segmentation(np.array(rows, np.uint8), tuple(classes))


def sample_of(truth, path="a.png"):
    regions = SimpleNamespace(areas=truth.areas, read=lambda: truth)
    return Sample(Path(path), Size.of(truth.mask), regions=regions)
