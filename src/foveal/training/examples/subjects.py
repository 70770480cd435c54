"""What training pictures are of, and where, whether boxes or masks say so."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from foveal.core.boxes import Floats, area
from foveal.core.masks import BACKGROUND, Mask, resize_mask
from foveal.core.pictures import Size
from foveal.data import Sample

_MOST_MASK_PX = 1024


class Listed(NamedTuple):
    """The things to be learnt in one picture: their class names, and their areas in its pixels."""

    labels: NDArray[np.str_]
    areas: Floats


class Subjects(Protocol):
    def listed(self, sample: Sample) -> Listed:
        """Without reading any file."""

    def box(self, sample: Sample, row: int, rng: np.random.Generator) -> Floats:
        """What a view has to show of one of `listed`, in the picture's pixels."""


class BoxSubjects:
    """Each object that counts, whole."""

    def listed(self, sample: Sample) -> Listed:
        counted = sample.objects[~sample.objects.ignored]
        return Listed(counted.labels, area(counted.boxes))

    def box(self, sample: Sample, row: int, rng: np.random.Generator) -> Floats:
        return np.asarray(sample.objects.boxes[~sample.objects.ignored][row])


class LargestSubject:
    """Only the largest object that counts."""

    def listed(self, sample: Sample) -> Listed:
        largest = sample.objects.largest()
        return Listed(largest.labels, area(largest.boxes))

    def box(self, sample: Sample, row: int, rng: np.random.Generator) -> Floats:
        return np.asarray(sample.objects.largest().boxes[row])


class MaskSubjects:
    """Each class of a picture but the background, at any one of its pixels."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._masks: dict[Sample, bytes] = {}

    def listed(self, sample: Sample) -> Listed:
        areas = dict(sample.regions.areas if sample.regions else {})
        areas.pop(BACKGROUND, None)
        return Listed(np.array(list(areas), np.str_), np.array(list(areas.values()), float))

    def box(self, sample: Sample, row: int, rng: np.random.Generator) -> Floats:
        mask = self.mask(sample)
        places = np.flatnonzero(mask == self._classes.index(self.listed(sample).labels[row]))
        # A speck may not outlast the reduction of a large mask.
        down, across = np.unravel_index(rng.choice(places if len(places) else mask.size), mask.shape)
        return np.tile((np.array([across, down]) + 0.5) * sample.size / Size.of(mask), 2)

    def mask(self, sample: Sample) -> Mask:
        """Numbered by the run's classes, and reduced if it is large. It is read once, and kept compressed."""
        size = sample.size.scaled(min(1, _MOST_MASK_PX / np.prod(sample.size) ** 0.5))
        if sample not in self._masks:
            mask = resize_mask(sample.segmentation().numbered(self._classes), size)
            self._masks[sample] = zlib.compress(mask.tobytes(), level=1)
        return np.frombuffer(zlib.decompress(self._masks[sample]), np.uint8).reshape(size[::-1])


def small_share(samples: Sequence[Sample], subjects: Subjects) -> float:
    """How wide the small things are, or those of the smallest class, as a share of their picture's width."""
    listed = [subjects.listed(sample) for sample in samples]
    shares = np.concatenate(
        [np.sqrt(each.areas / np.prod(sample.size)) for each, sample in zip(listed, samples, strict=True)]
    )
    labels = np.concatenate([each.labels for each in listed])
    medians = (np.median(shares[labels == name]) for name in np.unique(labels))
    return float(min(np.quantile(shares, 0.15), *medians))


def usual_width_px(samples: Sequence[Sample]) -> float:
    """The side of a square as large as the median picture."""
    return float(np.median([sample.size.width * sample.size.height for sample in samples]) ** 0.5)
