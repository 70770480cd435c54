"""What the heads that learn on a frozen backbone's maps have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from foveal.data import Sample
from foveal.runtime.card import Graph
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples import orders
from foveal.training.examples.views import CROP_PX, View
from foveal.training.frozen.backbone import Backbone
from foveal.training.frozen.features import Features
from foveal.training.frozen.plan import FEATURE_SHARE, Plan, make_plan
from foveal.training.job import Job
from foveal.training.lesson import Lesson

_MOST_PASSES = 30  # over the cached views


class OnFeatures(Lesson):
    """The part of a `Lesson` that its `features` settle."""

    inputs: tuple[str, ...] = ("features", "picture")

    def __init__(self, job: Job, features: Features) -> None:
        self.job, self.features, self.preprocessing = job, features, features.preprocessing
        self.training, self.validation = features.training, features.validation
        self.rows_an_epoch = float(len(self.training))
        self.most_epochs = _MOST_PASSES * len(features.views) / len(features.training)
        torch.manual_seed(job.settings.seed)

    def inputs_of(self, sample: Sample) -> Tensors:
        return self.features[sample]

    def save(self, folder: Path) -> tuple[Graph, ...]:
        return (self.features.backbone.save(folder),)

    def endless_views(self, rng: np.random.Generator) -> Iterator[View]:
        views = self.features.views
        chances = orders.chances([view.sample.subjects for view in views], self.job.settings.balance)
        return (views[row] for row in orders.endless_rows(chances, rng))

    def stacked(self, views: Sequence[View]) -> tuple[Tensor, ...]:
        """The network's inputs for views of one size."""
        cached = [self.features[view] for view in views]
        return tuple(
            torch.from_numpy(np.concatenate([each[name] for each in cached])) for name in self.inputs
        )


def dinov2_features(job: Job, multiple_px: int) -> Features:
    """At the size that the objects, the time and any frame rate allow."""
    backbone = Backbone.dinov2(job)
    plan = plan_features(job, backbone, job.settings.size, FEATURE_SHARE)
    return Features(job, backbone, Preprocessing(plan.size_px, multiple_px), plan)


def plan_features(job: Job, backbone: Backbone, size_px: int | None, share: float) -> Plan:
    def make() -> dict[str, object]:
        plan = make_plan(
            job.split.train,
            job.small_share,
            len(job.split.val),
            left_s=job.clock.left_s,
            seconds_a_megapixel=backbone.measure(CROP_PX) if job.settings.epochs is None else 0,
            size_px=size_px,
            most_px=backbone.largest_px(job.settings.fps),
            epochs=job.settings.epochs,
            share=share,
        )
        return asdict(plan)

    return Plan(**job.decide("plan", make))  # type: ignore[arg-type]
