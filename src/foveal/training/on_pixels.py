"""What the segmenters that learn from the pixels themselves have in common."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from foveal.core.parallel import map_ahead
from foveal.core.pictures import UnreadablePicture, read_picture
from foveal.data import Sample
from foveal.models.segmentation_loss import PixelTruth
from foveal.runtime.card import Graph
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training import machine
from foveal.training.lesson import Job
from foveal.training.mosaics import mosaics
from foveal.training.plan import FEWEST_VALIDATED
from foveal.training.shelf import Shelf

_VALIDATION_SHARE = 0.02  # of the time, for the network's part in one validation
_VALIDATION_BYTES = 400 << 20
_PASSES_A_SHELF = 4
_MOST_EPOCHS = 1000


class OnPixels:
    """A `Lesson` but for its objective and optimizers. A batch is `rows` mosaics of `side_px`."""

    inputs: tuple[str, ...] = ("picture",)
    outputs: tuple[str, ...] = ("logits",)
    most_epochs: float = _MOST_EPOCHS

    def __init__(
        self, job: Job, network: nn.Module, preprocessing: Preprocessing, *, side_px: int, rows: int
    ) -> None:
        self.network, self.preprocessing = network, preprocessing
        network.to(job.accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._job, self._side_px, self._rows = job, side_px, rows
        job.clock.enter("Decoding pictures")
        self._validation = dict(self._read_validation())
        self._shelf = Shelf(job, preprocessing)
        self._shelf.restock()
        self.validation = list(self._validation)
        self.training = [*self._shelf.held, *self._shelf.waiting]
        job.require_labels(self.training, self.validation)
        self.rows_an_epoch = len(self.training) * (preprocessing.size_px / side_px) ** 2
        if self._shelf.waiting:
            job.explain(f"Holding {len(self._shelf.held)} training pictures at a time, which take turns.")

    def batches(self) -> Iterator[tuple[tuple[Tensor], PixelTruth]]:
        """Every second batch is mirrored."""
        rng, shelf = np.random.default_rng(self._job.settings.seed), self._shelf
        while True:
            stream = mosaics(list(shelf.held.values()), self._side_px, rng)
            rows = _PASSES_A_SHELF * self.rows_an_epoch * len(shelf.held) / len(self.training)
            for step in itertools.count():
                parts = zip(*itertools.islice(stream, self._rows), strict=True)
                pictures, masks = (torch.from_numpy(np.stack(part)) for part in parts)
                if step % 2:
                    pictures, masks = pictures.flip(2), masks.flip(2)
                yield (pictures,), PixelTruth(masks, step % 2 == 1)
                if shelf.waiting and step * self._rows >= rows:
                    break
            del stream  # it holds the pictures that are about to make room
            shelf.restock()

    def inputs_of(self, sample: Sample) -> Tensors:
        return self._validation[sample]

    def save_frozen(self, folder: Path) -> tuple[Graph, ...]:
        return ()

    def _read_validation(self) -> Iterator[tuple[Sample, Tensors]]:
        def read(sample: Sample) -> tuple[Sample, Tensors | UnreadablePicture]:
            try:
                return sample, {"picture": self.preprocessing(read_picture(sample.path))[None]}
            except UnreadablePicture as fault:
                return sample, fault

        job = self._job
        by_time = _VALIDATION_SHARE * job.clock.left_s / self._picture_s()
        by_memory = _VALIDATION_BYTES / (3 * self.preprocessing.size_px**2)
        chosen = job.choose_validation(int(max(FEWEST_VALIDATED, min(by_time, by_memory))))
        for sample, outcome in map_ahead(read, chosen, torch.get_num_threads()):
            if isinstance(outcome, UnreadablePicture):
                job.warn(outcome.left_out)
            else:
                yield sample, outcome

    def _picture_s(self) -> float:
        width, height = self.preprocessing.input_size(self._job.split.val[0].size)
        picture = torch.zeros((1, height, width, 3), dtype=torch.uint8, device=self._job.accelerator.device)
        return machine.seconds_for(lambda: self.network.eval()(picture)[0], self._job.accelerator)
