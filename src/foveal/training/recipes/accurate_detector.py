"""The `accurate` detector: a light head that learns on cached DINOv2 features."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from foveal.models.detection_head import DetectionHead
from foveal.models.detection_loss import NO_OBJECT, DetectionObjective, Truth
from foveal.models.dinov2 import PATCH
from foveal.training.features import Features
from foveal.training.lesson import Job
from foveal.training.muon import muon_and_adam
from foveal.training.on_features import OnFeatures
from foveal.training.subjects import BoxSubjects
from foveal.training.views import CROP_PX, View

_BATCH_PIXELS = 6 * CROP_PX**2
_MOST_IN_A_BATCH = 8  # small views mean little time, which many steps use better than large ones
_RATE = 0.015
_CANDIDATES_AN_OBJECT = 8
_CANDIDATES = (150, 2000)


class AccurateDetector(OnFeatures):
    outputs: tuple[str, ...] = ("boxes", "scores")

    def __init__(self, job: Job) -> None:
        super().__init__(Features(job, BoxSubjects(), PATCH))
        self._class_ids = {name: number for number, name in enumerate(job.classes)}
        self._rng = np.random.default_rng(job.settings.seed)
        self.rows_an_epoch = float(len(self.training))

        crowded = np.quantile([len(sample.objects) for sample in job.split.train], 0.99)
        candidates = int(np.clip(_CANDIDATES_AN_OBJECT * crowded, *_CANDIDATES))
        self.network = DetectionHead(len(job.classes), candidates)
        self.network.to(memory_format=torch.channels_last)
        self.objective = DetectionObjective(self.network)

    def optimizers(self) -> list[Optimizer]:
        return muon_and_adam([self.network], self.network.readouts(), rate=_RATE)

    def batches(self) -> Iterator[tuple[tuple[Tensor, Tensor], Truth]]:
        """Views in random order. Each waits for others of its shape, until there is a batch of them."""
        views = self.features.views
        waiting: defaultdict[tuple[int, int], list[View]] = defaultdict(list)
        while True:
            for row in self._rng.permutation(len(views)):
                size = views[row].size
                waiting[size].append(views[row])
                if len(waiting[size]) >= min(
                    round(_BATCH_PIXELS / math.prod(size)), _MOST_IN_A_BATCH, len(views)
                ):
                    yield self._collate(waiting.pop(size))

    def _collate(self, views: Sequence[View]) -> tuple[tuple[Tensor, Tensor], Truth]:
        cached = [self.features[view] for view in views]
        features, pictures = (
            torch.from_numpy(np.concatenate([each[name] for each in cached])) for name in self.inputs
        )
        labelled = [view.objects() for view in views]
        boxes = np.zeros((len(views), max(1, *map(len, labelled)), 4), np.float32)
        classes = np.full(boxes.shape[:2], NO_OBJECT)
        for row, objects in enumerate(labelled):
            ids = [self._class_ids[label] for label in objects.labels]
            boxes[row, : len(objects)] = objects.boxes
            classes[row, : len(objects)] = np.where(objects.ignored, NO_OBJECT, ids)
        mirrored = torch.tensor([view.mirrored for view in views])
        return (features, pictures), Truth(torch.from_numpy(boxes), torch.from_numpy(classes), mirrored)
