"""What every classifier's recipe needs: its encoding of depth, and how often each class is drawn."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from foveal.core.boxes import Floats
from foveal.core.depth import Depth
from foveal.data import Sample
from foveal.models.classification_loss import ClassificationObjective
from foveal.render.settings import ViewSettings
from foveal.runtime.depth_encoding import DepthEncoding
from foveal.runtime.frames import as_depth
from foveal.training.examples import orders
from foveal.training.job import Job

_EVENNESS = 0.5  # how many pictures a class has says little of how often a robot will meet it
_RANGE_PICTURES = 100
_RANGE_MARGIN = 0.1


def depth_encoding(job: Job, kind: Literal["normals", "nearness"]) -> DepthEncoding | None:
    """None for colour. Distance and size count only if every training picture is a real camera's."""
    train = job.split.train
    if job.sense != "depth":
        return None
    if any(sample.mesh for sample in train):
        return DepthEncoding(kind, None, job.settings.up)

    def extremes(sample: Sample) -> Floats:
        depth_m: Depth = as_depth(sample.path)
        return np.asarray(np.quantile(depth_m[depth_m > 0], (0.02, 0.98)))

    chosen = train[:: len(train) // _RANGE_PICTURES + 1]
    found = [each for _, each in job.readable(extremes, chosen) if each is not None] or [np.ones(2)]
    near_m, far_m = np.quantile(found, (0.02, 0.98)).tolist()
    margin_m = _RANGE_MARGIN * max(far_m - near_m, _RANGE_MARGIN * far_m)
    return DepthEncoding(kind, (round(near_m - margin_m, 4), round(far_m + margin_m, 4)), job.settings.up)


def views_of(samples: Sequence[Sample]) -> int:
    """How many views these stand for: one a picture, and several a mesh."""
    return sum(ViewSettings.views if sample.mesh == sample.path else 1 for sample in samples)


def class_chances(job: Job, samples: Sequence[Sample]) -> Floats:
    """How often each of these is drawn. A weighted loss evens the classes out in its own way."""
    evenness = 1 if job.settings.balance else 0 if job.settings.loss == "weighted" else _EVENNESS
    return orders.chances([sample.subjects for sample in samples], evenness)


def class_numbers(job: Job, samples: Sequence[Sample]) -> Tensor:
    numbers = {name: number for number, name in enumerate(job.classes)}
    return torch.tensor([numbers[str(sample.label)] for sample in samples])


def class_objective(
    job: Job, network: nn.Module, samples: Sequence[Sample], smoothing: float = 0.0
) -> nn.Module:
    shares = np.bincount(class_numbers(job, samples), class_chances(job, samples), len(job.classes))
    shares = np.where(shares > 0, shares, 1)  # of a class whose pictures all proved unreadable
    return ClassificationObjective(network, job.settings.loss, torch.tensor(shares), smoothing * job.varied)


def batch_rows(job: Job, usual: int, views: int) -> int:
    """Few pictures get small batches, so that an epoch is still several steps."""
    return job.settings.batch or max(4, min(usual, views // 4))
