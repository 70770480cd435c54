"""The `fast` segmenter: a small pretrained CNN, fine-tuned on mosaics."""

import math

from torch.optim import Optimizer

from foveal.models.fast_segmenter import STRIDE, FastSegmenterNet
from foveal.models.segmentation_loss import SegmentationObjective
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.subjects import usual_width_px
from foveal.training.job import Job
from foveal.training.learning.muon import muon_and_adam
from foveal.training.tuning.on_mosaics import OnMosaics
from foveal.training.tuning.pretrained import pretrained_mobilenet
from foveal.training.tuning.sizing import choose_size

_SIZES_PX = (320, 768)
_SMALL_OBJECT_PX = 12
_SIDE_SHARE = 0.5  # of a picture's width, for a mosaic's
_BATCH_PIXELS = 8 * 128**2
_FEWEST_ROWS = 3
_RATE = 0.015
_ENCODER_SHARE = 0.5  # of that rate


class FastSegmenter(OnMosaics):
    def __init__(self, job: Job) -> None:
        self._net = net = FastSegmenterNet(pretrained_mobilenet(job, STRIDE), len(job.classes))
        size_px = choose_size(job, net, self.outputs, _wanted_size(job), STRIDE)
        step_px = 4 * STRIDE
        side_px = step_px * max(2, round(_SIDE_SHARE * size_px / step_px))
        rows = max(_FEWEST_ROWS, math.ceil(_BATCH_PIXELS / side_px**2))
        super().__init__(job, net, Preprocessing(size_px, STRIDE), side_px=side_px, rows=rows)
        self.objective, self.readouts = SegmentationObjective(net), [net.readout]

    def optimizers(self) -> dict[str, list[Optimizer]]:
        return {
            "head": muon_and_adam([self._net.decoder], self.readouts, rate=_RATE),
            "backbone": muon_and_adam([self._net.encoder], [], rate=_RATE * _ENCODER_SHARE),
        }


def _wanted_size(job: Job) -> tuple[float, str]:
    wanted_px = min(max(_SMALL_OBJECT_PX / job.small_share, _SIZES_PX[0]), _SIZES_PX[1])
    # Enlarging never pays: the same time on more regions teaches more.
    size_px = max(round(min(wanted_px, usual_width_px(job.split.train))), 4 * STRIDE)
    return size_px, f"the smaller objects are then {job.small_share * size_px:.0f} px wide"
