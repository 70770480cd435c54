"""The classic `ssdnet`, on cached features."""

from collections.abc import Callable

import torch

from foveal.data import Sample
from foveal.models import ssdnet
from foveal.models.anchor_losses import SsdNetObjective
from foveal.report import Section
from foveal.runtime.card import Suppression
from foveal.runtime.engine import Tensors
from foveal.training.frozen.on_trunk import OnTrunk
from foveal.training.job import Job
from foveal.training.recipes.anchor_views import anchor_sections
from foveal.training.schedule import Schedule


class SsdNetDetector(OnTrunk):
    rate = 0.0005  # any more saturates the offsets' tanh
    schedule = Schedule("cyclical", cycle=1, patience=4)
    suppression = Suppression(iou=0.5, merge=False)
    report_s = 1.0

    def __init__(self, job: Job) -> None:
        super().__init__(job, ssdnet.BACKBONE, ssdnet.INPUT_PX, ssdnet.DROPOUT)
        self.network = net = ssdnet.SsdNet(self.channels, len(job.classes), self.dropout)
        net.to(memory_format=torch.channels_last)
        self.objective = SsdNetObjective(net, focal=job.settings.loss == "focal")
        self.readouts = [net.classes]

    def sections(self, outputs_of: Callable[[Sample], Tensors]) -> list[Section]:
        return anchor_sections(self, self.job.classes, ssdnet.default_boxes(), outputs_of)
