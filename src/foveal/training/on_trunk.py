"""What the classic heads on a frozen ResNet have in common: square views, Adam and a cyclical rate."""

import itertools
from collections.abc import Iterator

import numpy as np
from torch.optim import Adam, Optimizer

from foveal.core.results import Objects
from foveal.models.truth import Truth
from foveal.training.job import Job
from foveal.training.lesson import Batch
from foveal.training.on_features import OnFeatures, trunk_features
from foveal.training.views import View

_BATCH = 64


class OnTrunk(OnFeatures):
    """A `Lesson` but for its network, whose backbone gives `channels`, and its objective."""

    inputs: tuple[str, ...] = ("features",)
    outputs: tuple[str, ...] = ("boxes", "scores")
    rate: float

    def __init__(self, job: Job, backbone: str, size_px: int, dropout: float) -> None:
        super().__init__(job, trunk_features(job, backbone, size_px))
        self.channels: int = self.features[self.validation[0]]["features"].shape[3]
        self.dropout = dropout * job.varied if job.settings.dropout is None else job.settings.dropout

    def objects_in(self, view: View) -> Objects:
        return view.objects()

    def optimizers(self) -> dict[str, list[Optimizer]]:
        return {"head": [Adam(self.network.parameters(), self.rate, fused=True)]}

    def batches(self) -> Iterator[Batch]:
        rows = self.job.settings.batch or max(4, min(_BATCH, len(self.features.views)))
        stream = self.endless_views(np.random.default_rng(self.job.settings.seed))
        while views := list(itertools.islice(stream, rows)):
            truth = Truth.of(
                list(map(self.objects_in, views)), self.job.classes, [view.mirrored for view in views]
            )
            yield self.stacked(views), truth
