"""What the segmenters that learn from mosaics have in common."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import nn

from foveal.data import Sample
from foveal.models.segmentation_loss import PixelTruth
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.mosaics import Shelved, mosaics, shelve
from foveal.training.job import Job
from foveal.training.lesson import Batch
from foveal.training.tuning.on_pixels import OnPixels


class OnMosaics(OnPixels[Shelved]):
    """A `Lesson` but for its objective and optimizers. A batch is `rows` mosaics of `side_px`."""

    outputs: tuple[str, ...] = ("logits",)

    def __init__(
        self, job: Job, network: nn.Module, preprocessing: Preprocessing, *, side_px: int, rows: int
    ) -> None:
        super().__init__(
            job, network, preprocessing, partial(shelve, classes=job.classes, preprocessing=preprocessing)
        )
        self._side_px, self._rows = side_px, job.settings.batch or rows
        self.rows_an_epoch *= (preprocessing.size_px / side_px) ** 2

    def draw(self, held: dict[Sample, Shelved], rng: np.random.Generator) -> Iterator[Batch]:
        """Every second batch is mirrored."""
        stream = mosaics(list(held.values()), self._side_px, rng)
        for mirrored in itertools.cycle((False, self.job.varied)):
            parts = zip(*itertools.islice(stream, self._rows), strict=True)
            pictures, masks = (torch.from_numpy(np.stack(part)) for part in parts)
            if mirrored:
                pictures, masks = pictures.flip(2), masks.flip(2)
            yield (pictures,), PixelTruth(masks, mirrored)
