"""What the classifiers that learn from the pixels themselves have in common."""

import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from foveal.core.boxes import Floats
from foveal.data import Sample
from foveal.models.classification_loss import ClassTruth
from foveal.runtime.engine import joined
from foveal.runtime.preprocessing import Preprocessing
from foveal.training import classifying
from foveal.training.examples import orders
from foveal.training.examples.specimens import Specimen, Specimens
from foveal.training.job import Job
from foveal.training.lesson import Batch
from foveal.training.tuning.on_pixels import OnPixels

_MOST_EPOCHS = 100


class OnSpecimens(OnPixels[Specimen]):
    """A `Lesson` but for its objective and optimizers. With `mirrors`, every second batch is mirrored."""

    outputs: tuple[str, ...] = ("logits",)
    most_epochs: float = _MOST_EPOCHS

    def __init__(
        self, job: Job, network: nn.Module, preprocessing: Preprocessing, *, rows: int, mirrors: bool
    ) -> None:
        self._specimens = Specimens(preprocessing.size_px, job.settings, job.sense)
        super().__init__(job, network, preprocessing, self._specimens.load)
        self.rows_an_epoch = float(views := classifying.views_of(self.training))
        self._rows, self._mirrors = classifying.batch_rows(job, rows, views), mirrors and job.varied

    def draw(self, held: dict[Sample, Specimen], rng: np.random.Generator) -> Iterator[Batch]:
        samples = list(held)
        numbers = classifying.class_numbers(self.job, samples)
        batches = orders.endless_batches(classifying.class_chances(self.job, samples), self._rows, rng)

        for rows, mirrored in zip(batches, itertools.cycle((False, self._mirrors))):
            frames = (held[samples[row]].view(rng, varied=self.job.varied) for row in rows)
            tensors = joined(
                [self.preprocessing.tensors(each[:, ::-1] if mirrored else each) for each in frames]
            )
            yield (
                tuple(torch.from_numpy(tensors[name]) for name in self.inputs),
                ClassTruth(numbers[rows], mirrored),
            )

    def shapes(self) -> list[Floats]:
        return list(self._specimens.shapes.values())
