"""Choosing the input size and the time for features, from the data and the measured rate of the machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from foveal.data import Sample
from foveal.training.subjects import Subjects, small_share, usual_width_px
from foveal.training.views import CROP_PX, LARGEST_WHOLE_PX

# A coarse ladder, so that a second run makes the same choice and finds its features cached.
_SIZES_PX = (168, 224, 280, 336, 392, 448, 504, 588, 700, 840, 980, 1120, 1400)
_SMALL_OBJECT_PX = 26  # about two patches
_MOST_ENLARGED = 2.5
_FEATURE_SHARE = 0.4  # of the time, as a rule
_MOST_FEATURE_SHARE = 0.5  # when that is what it takes to see every picture
_VALIDATION_SHARE = 0.3  # of the time for features
FEWEST_VALIDATED = 64
_OVERHEAD = 1.2  # decoding, the overlap of tiles and writing the cache, over the bare network
_MOST_VIEWS_A_PICTURE = 64
_VIEWS_WITHOUT_DEADLINE = 3000


@dataclass(frozen=True)
class Plan:
    size_px: int
    validated: int
    """How many validation pictures to use."""
    features_s: float
    """Views are added until this time has passed, or there are `most_views`."""
    longest_features_s: float
    """The same, while some picture still has no view."""
    most_views: int
    reason: str


def make_plan(
    train: Sequence[Sample],
    subjects: Subjects,
    validation_pictures: int,
    *,
    left_s: float,
    seconds_a_megapixel: float,
    size_px: int | None = None,
    epochs: int | None = None,
) -> Plan:
    features_s, longest_s = _FEATURE_SHARE * left_s, _MOST_FEATURE_SHARE * left_s

    def picture_s(size: int) -> float:
        return size**2 / 1e6 * seconds_a_megapixel * _OVERHEAD

    def validated(size: int) -> int:
        affordable = _VALIDATION_SHARE * features_s / picture_s(size)
        return int(min(validation_pictures, max(FEWEST_VALIDATED, affordable)))

    def fits(size: int) -> bool:
        validation_s = validated(size) * picture_s(size)
        views_s = len(train) * picture_s(size if size <= LARGEST_WHOLE_PX else CROP_PX)
        return validation_s + views_s <= longest_s and validation_s <= features_s / 2

    reason = "as asked"
    if size_px is None:
        wanted_px, reason = size_for_objects(train, subjects)
        size_px = max((size for size in _SIZES_PX if size <= wanted_px and fits(size)), default=_SIZES_PX[0])
        if size_px < wanted_px:
            reason = f"the most that the time allows on this machine; with more, it would be {wanted_px} px"
    most_views = len(train) * _MOST_VIEWS_A_PICTURE
    if epochs:
        most_views = min(
            most_views, len(train) * math.ceil(epochs / 4), max(len(train), _VIEWS_WITHOUT_DEADLINE)
        )
    return Plan(
        size_px, validated(size_px), features_s, longest_s, most_views, f"Input size {size_px} px: {reason}."
    )


def size_for_objects(samples: Sequence[Sample], subjects: Subjects) -> tuple[int, str]:
    """The size that shows the small objects, and the smallest class, about two patches wide; and why."""
    small = small_share(samples, subjects)
    wanted_px = max(_SMALL_OBJECT_PX / small, LARGEST_WHOLE_PX)
    useful_px = max(_MOST_ENLARGED * usual_width_px(samples), _SIZES_PX[1])
    size_px = min(_SIZES_PX, key=lambda size: abs(math.log(size / min(wanted_px, useful_px))))
    return size_px, f"the smaller objects are then {small * size_px:.0f} px wide"
