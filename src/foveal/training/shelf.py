"""Training pictures held in memory with their masks, ready to be cut into tiles."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from foveal.core.masks import BACKGROUND, Mask, resize_mask
from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture, UnreadablePicture, read_picture
from foveal.data import Sample
from foveal.runtime.preprocessing import Preprocessing, resize
from foveal.training.lesson import Job

MEMORY_BYTES = 1400 << 20
_LOADING_SHARE = 0.15  # of the time left
_MOST_REGIONS_A_CLASS = 16  # in a picture; the rest are crumbs


@dataclass(frozen=True, eq=False)
class Shelved:
    """A picture and its mask, no larger than the network's input. `scale` brings them to that size.

    `regions` has a row for each connected part of a class: the class, left, top, width, height and area.
    """

    picture: Picture
    mask: Mask
    scale: float
    regions: NDArray[np.int32]

    @property
    def bytes(self) -> int:
        return self.picture.nbytes + self.mask.nbytes


def shelve(sample: Sample, classes: Sequence[str], preprocessing: Preprocessing) -> Shelved:
    scale = preprocessing.scale(sample.size)
    picture = read_picture(sample.path, scale=min(scale, 1))
    mask = sample.segmentation().numbered(classes)
    if scale < 1:
        size = sample.size.scaled(scale)
        picture, mask = resize(picture, size), resize_mask(mask, size)
    regions = [np.empty((0, 6), np.int32)]
    for number in sorted(classes.index(name) for name in sample.classes.intersection(classes) - {BACKGROUND}):
        parts = cv2.connectedComponentsWithStats(np.equal(mask, number).view(np.uint8))[2][1:]
        largest = parts[np.argsort(-parts[:, -1], kind="stable")[:_MOST_REGIONS_A_CLASS]]
        regions.append(np.insert(largest, 0, number, axis=1))
    return Shelved(picture, mask, max(scale, 1), np.concatenate(regions))


class Shelf:
    """As many of a job's training pictures as memory allows. The rest wait their turn."""

    def __init__(self, job: Job, preprocessing: Preprocessing, memory_bytes: int = MEMORY_BYTES) -> None:
        self._job, self._preprocessing, self._memory_bytes = job, preprocessing, memory_bytes
        order = np.random.default_rng(job.settings.seed).permutation(len(job.split.train))
        self.waiting = deque(job.split.train[row] for row in order)
        self.held: dict[Sample, Shelved] = {}

    def restock(self) -> None:
        """Read those that wait, for a share of the time left, in place of those held longest."""
        clock = self._job.clock
        stop_s = clock.elapsed_s + _LOADING_SHARE * clock.left_s
        held_bytes, new_bytes = sum(each.bytes for each in self.held.values()), 0
        with closing(map_ahead(self._shelve, list(self.waiting), torch.get_num_threads())) as outcomes:
            for outcome in outcomes:
                sample = self.waiting.popleft()
                if isinstance(outcome, UnreadablePicture):
                    self._job.warn(outcome.left_out)
                    continue
                self.held[sample] = outcome
                held_bytes, new_bytes = held_bytes + outcome.bytes, new_bytes + outcome.bytes
                while held_bytes > self._memory_bytes and len(self.held) > 1:
                    self.waiting.append(oldest := next(iter(self.held)))
                    held_bytes -= self.held.pop(oldest).bytes
                if new_bytes >= self._memory_bytes or clock.elapsed_s > stop_s:
                    break

    def _shelve(self, sample: Sample) -> Shelved | UnreadablePicture:
        try:
            return shelve(sample, self._job.classes, self._preprocessing)
        except UnreadablePicture as fault:
            return fault
