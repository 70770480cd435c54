"""Which model suits the data and the time, when the user names none."""

from typing import NamedTuple

from foveal.models import dinov2
from foveal.training import machine
from foveal.training.lesson import Job
from foveal.training.plan import make_plan
from foveal.training.subjects import MaskSubjects, small_share, usual_width_px
from foveal.training.views import CROP_PX

_SMALLEST_FOR_PATCHES_PX = 10
_ENOUGH_TO_FINE_TUNE = 300


class Choice(NamedTuple):
    model: str
    reason: str


def choose_detector(job: Job) -> Choice:
    return Choice("accurate", "the only detector")


def choose_segmenter(job: Job) -> Choice:
    """Frozen features know more than minutes can teach a CNN, but not of what is much under a patch wide."""
    train, subjects = job.split.train, MaskSubjects(job.classes)
    size_px = make_plan(
        train,
        subjects,
        len(job.split.val),
        left_s=job.clock.left_s,
        seconds_a_megapixel=1e6 * dinov2.PRODUCTS_A_PIXEL / machine.products_a_second(job.accelerator),
        size_px=job.settings.size,
    ).size_px
    # Short of time, the backbone can still see some of the pictures at a fair size.
    size_px = job.settings.size or max(size_px, CROP_PX)
    if len(train) >= _ENOUGH_TO_FINE_TUNE:  # enlarging adds no detail, and a CNN can then learn what there is
        size_px = min(size_px, round(usual_width_px(train)))
    small_px = small_share(train, subjects) * size_px
    sizes = f"these pictures, in this time, give {small_px:.0f} px of detail across the smaller objects"
    if small_px < _SMALLEST_FOR_PATCHES_PX:
        return Choice("fast", f"{sizes}, too few for the {dinov2.PATCH} px patches of accurate")
    return Choice("accurate", f"{sizes}, enough for its features")
