"""The `fast` segmenter: a small pretrained CNN, fine-tuned on mosaics."""

import math

from torch.optim import Optimizer

from foveal.models import mobilenet
from foveal.models.fast_segmenter import FastSegmenterNet
from foveal.models.segmentation_loss import SegmentationObjective
from foveal.models.weights import fetch_weights, read_weights
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.lesson import Job
from foveal.training.muon import muon_and_adam
from foveal.training.on_pixels import OnPixels
from foveal.training.subjects import MaskSubjects, small_share, usual_width_px

_SIZES_PX = (320, 768)
_SMALL_OBJECT_PX = 12
_SIDE_SHARE = 0.5  # of a picture's width, for a mosaic's
_BATCH_PIXELS = 8 * 128**2
_FEWEST_ROWS = 3
_RATE = 0.015
_ENCODER_SHARE = 0.5  # of that rate


class FastSegmenter(OnPixels):
    def __init__(self, job: Job) -> None:
        with job.clock.stopped():
            weights = fetch_weights(mobilenet.REPOSITORY)
        self._net = FastSegmenterNet(mobilenet.MobileNet(read_weights(weights)), len(job.classes))
        size_px = _choose_size(job)
        step_px = 4 * mobilenet.STRIDE
        side_px = step_px * max(2, round(_SIDE_SHARE * size_px / step_px))
        rows = max(_FEWEST_ROWS, math.ceil(_BATCH_PIXELS / side_px**2))
        super().__init__(job, self._net, Preprocessing(size_px, mobilenet.STRIDE), side_px=side_px, rows=rows)
        self.objective = SegmentationObjective(self.network)

    def optimizers(self) -> list[Optimizer]:
        net = self._net
        return [
            *muon_and_adam([net.encoder], [], rate=_RATE * _ENCODER_SHARE),
            *muon_and_adam([net.decoder], [net.readout], rate=_RATE),
        ]


def _choose_size(job: Job) -> int:
    if job.settings.size:
        job.explain(f"Input size {job.settings.size} px: as asked.")
        return job.settings.size
    small = small_share(job.split.train, MaskSubjects(job.classes))
    wanted_px = min(max(_SMALL_OBJECT_PX / small, _SIZES_PX[0]), _SIZES_PX[1])
    # Enlarging never pays: the same time on more regions teaches more.
    size_px = max(round(min(wanted_px, usual_width_px(job.split.train))), 4 * mobilenet.STRIDE)
    job.explain(f"Input size {size_px} px: the smaller objects are then {small * size_px:.0f} px wide.")
    return size_px
