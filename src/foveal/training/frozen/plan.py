"""Choosing the input size and the time for features, from the data and the measured rate of the machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from foveal.data import Sample
from foveal.training.examples.subjects import usual_width_px
from foveal.training.examples.views import CROP_PX, LARGEST_WHOLE_PX

# A coarse ladder, so that a second run makes the same choice and finds its features cached.
_SIZES_PX = (168, 224, 280, 336, 392, 448, 504, 588, 700, 840, 980, 1120, 1400)
_SMALL_OBJECT_PX = 26  # about two patches
_MOST_ENLARGED = 2.5
FEATURE_SHARE = 0.4  # of the time, as a rule
_STRETCH = 1.25  # of that share, when that is what it takes to see every picture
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

    @property
    def view_px(self) -> int:
        """The side of a square as large as a usual view."""
        return _view_px(self.size_px)


def make_plan(
    train: Sequence[Sample],
    small_share: float,
    validation_pictures: int,
    *,
    left_s: float,
    seconds_a_megapixel: float,
    size_px: int | None = None,
    most_px: float = math.inf,
    epochs: int | None = None,
    share: float = FEATURE_SHARE,
) -> Plan:
    """`most_px` is what the frame rate allows, and `share` the features' part of the time."""
    features_s, longest_s = share * left_s, _STRETCH * share * left_s

    def picture_s(size: int) -> float:
        return size**2 / 1e6 * seconds_a_megapixel * _OVERHEAD

    def validated(size: int) -> int:
        affordable = _VALIDATION_SHARE * features_s / max(picture_s(size), 1e-9)
        return int(min(validation_pictures, max(FEWEST_VALIDATED, affordable)))

    def fits(size: int) -> bool:
        validation_s = validated(size) * picture_s(size)
        views_s = len(train) * picture_s(_view_px(size))
        return validation_s + views_s <= longest_s and validation_s <= features_s / 2

    reason = "as asked"
    if size_px is None:
        wanted_px, reason = size_for_objects(train, small_share)
        sizes = [size for size in _SIZES_PX if size <= min(wanted_px, most_px)] or [_SIZES_PX[0]]
        size_px = max(filter(fits, sizes), default=sizes[0])
        if size_px < wanted_px:
            limit = "frame rate" if size_px == sizes[-1] and most_px < wanted_px else "time"
            reason = f"the most that the {limit} allows on this machine; otherwise it would be {wanted_px} px"
    most_views = len(train) * _MOST_VIEWS_A_PICTURE
    if epochs:
        most_views = min(
            most_views, len(train) * math.ceil(epochs / 4), max(len(train), _VIEWS_WITHOUT_DEADLINE)
        )
    return Plan(
        size_px, validated(size_px), features_s, longest_s, most_views, f"Input size {size_px} px: {reason}."
    )


def _view_px(size_px: int) -> int:
    return size_px if size_px <= LARGEST_WHOLE_PX else CROP_PX


def size_for_objects(samples: Sequence[Sample], small: float) -> tuple[int, str]:
    """The size that shows the small objects, and the smallest class, about two patches wide; and why."""
    wanted_px = max(_SMALL_OBJECT_PX / small, LARGEST_WHOLE_PX)
    useful_px = max(_MOST_ENLARGED * usual_width_px(samples), _SIZES_PX[1])
    size_px = min(_SIZES_PX, key=lambda size: abs(math.log(size / min(wanted_px, useful_px))))
    return size_px, f"the smaller objects are then {small * size_px:.0f} px wide"
