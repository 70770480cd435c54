"""What the classic heads on a frozen ResNet have in common: square views, Adam and a cyclical rate."""

import itertools
from collections.abc import Iterator

import numpy as np
from torch.optim import Adam, Optimizer

from foveal.core.results import Objects
from foveal.models.trunk import FrozenTrunk
from foveal.models.truth import Truth
from foveal.models.weights import find_backbone
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.views import View
from foveal.training.frozen.backbone import Backbone
from foveal.training.frozen.features import Features
from foveal.training.frozen.on_features import OnFeatures, plan_features
from foveal.training.job import Job
from foveal.training.lesson import Batch

_BATCH = 64
_SHARE_UNDER_A_SMALL_HEAD = 0.65


class OnTrunk(OnFeatures):
    """A `Lesson` but for its network, whose backbone gives `channels`, and its objective."""

    inputs: tuple[str, ...] = ("features",)
    outputs: tuple[str, ...] = ("boxes", "scores")
    rate: float

    def __init__(self, job: Job, backbone: str, size_px: int, dropout: float) -> None:
        super().__init__(job, _trunk_features(job, backbone, size_px))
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


def _trunk_features(job: Job, default: str, size_px: int) -> Features:
    """The last map of a classic network's backbone, on pictures stretched to a square."""
    published = job.download(lambda: find_backbone(job.settings.backbone, default))
    job.explain(f"The backbone is {published}, frozen.")
    backbone = Backbone.trunk(job, published, FrozenTrunk)
    plan = plan_features(job, backbone, size_px, _SHARE_UNDER_A_SMALL_HEAD)
    return Features(job, backbone, Preprocessing(size_px, 1, square=True), plan)
