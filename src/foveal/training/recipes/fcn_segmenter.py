"""The classic `fcn`, from random weights, with its author's optimizer, batch size and loss."""

from torch.optim import Adam, Optimizer

from foveal.models import fcn
from foveal.models.segmentation_loss import SegmentationObjective
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.lesson import Job
from foveal.training.on_pixels import OnPixels

_RATE = 0.001
_BATCH = 32
_SIDE_STEPS = 8  # cells of the coarsest map, about what an output pixel depends on


class FcnSegmenter(OnPixels):
    def __init__(self, job: Job) -> None:
        settings = job.settings
        depth, width = settings.depth or fcn.DEPTH, settings.width or fcn.WIDTH
        preprocessing = Preprocessing(settings.size or fcn.INPUT_PX, 2**depth)
        job.explain(
            f"Input size {preprocessing.size_px} px, {depth} encoders, {width} channels in the first."
        )
        side_px = 2**depth * min(_SIDE_STEPS, 4 * max(1, preprocessing.size_px // 2**depth // 4))
        super().__init__(
            job, fcn.Fcn(len(job.classes), depth, width), preprocessing, side_px=side_px, rows=_BATCH
        )
        self.objective = SegmentationObjective(self.network, dice=False)

    def optimizers(self) -> list[Optimizer]:
        return [Adam(self.network.parameters(), lr=_RATE, fused=True)]
