"""When the target counts as seen, when to learn from it, and when to take it up again."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from foveal.core.boxes import Floats, clip
from foveal.core.errors import FovealError
from foveal.core.pictures import Picture, Size, as_picture
from foveal.follow.tracker.appearance import Appearance, Match
from foveal.follow.tracker.frame import Frame, Place
from foveal.follow.tracker.motion import Motion
from foveal.follow.tracker.rivals import Rivals

_SEEN = 0.28  # the score under which the target is hidden
_CLEAR = 0.35  # and under which it may be partly hidden, so that nothing is learnt
_LEAST_IN_VIEW = 0.25
_SURVEY_FRAMES = 10
_OUTSHINING = 2
_REACH_EXTENTS = 1.5
_ON_THE_SPOT_EXTENTS = 0.3
_RETAKE_WHERE_DUE = 0.3
_RETAKE_ANYWHERE = 0.5
_LEAD_OVER_STRANGERS = 1.3
_DUE_FRAMES = 90
_CONFIRMING_FRAMES = 3
_CONFIRMING_SCALES = (1, 0.7, 1.4)
_CONFIRMING_REACH_EXTENTS = 0.7
_SEARCH_SCALES = (1, 0.8, 1.25, 1, 0.64, 1.56, 1, 0.5, 2)
_LEAST_SIDE_PX = 2
_OVERHANG_PX = 2


@dataclass(frozen=True)
class Sighting:
    """The target's box in the picture, (4,), and how like the target it looks, from 0 to 1."""

    box: Floats
    score: float


class BoxTracker:
    """Follows whatever lies in `box`, which is `x0, y0, x1, y1` in `picture`, through the frames after it."""

    def __init__(self, picture: Picture, box: ArrayLike) -> None:
        frame = Frame(as_picture(picture))
        place = Place.of(_checked(box, frame.size))
        self._size = frame.size
        self._appearance = Appearance(frame, place)
        self._motion = Motion(place)
        self._rivals = Rivals()
        self._frames = self._hidden_frames = 0
        self._candidate: list[Match] = []

    def update(self, picture: Picture) -> Sighting | None:
        """The target in the next frame, or None if it is not seen there."""
        picture = as_picture(picture)
        size = Size.of(picture)
        # A camera that changes its resolution still shows the same view.
        frame = Frame(picture if size == self._size else np.asarray(cv2.resize(picture, self._size)))
        self._frames += 1
        self._rivals.advance()
        match = self._search(frame) if self._hidden_frames else self._follow(frame)
        if match is None:
            self._hidden_frames += 1
            self._motion.coast(frame)
            return None
        self._hidden_frames = 0
        box = match.place.box * np.tile(np.divide(size, self._size), 2)
        return Sighting(clip(box[None], width=size.width, height=size.height)[0], match.score)

    def _follow(self, frame: Frame) -> Match | None:
        expected = self._motion.expected
        match = self._find(frame, expected)
        other = self._find_other(frame, match)
        if other and self._rivals.are_swapped(match, other):
            match, other = other, match
            self._motion = Motion(match.place)
        # Beside a far better match, this is a stranger who took the box along; the search then decides.
        outshone = other and other.identity > _OUTSHINING * match.identity and self._margin(other) >= 0
        if outshone or match.score < _SEEN or frame.share_in_view(match.place) < _LEAST_IN_VIEW:
            return None
        self._motion.observe(match.place, trust=match.score)
        self._rivals.observe(match, other)
        if match.score >= _CLEAR and not self._rivals.is_crossing(match.place):
            self._appearance.learn(frame, match)
        return match

    def _find(self, frame: Frame, expected: Place) -> Match:
        match = self._appearance.find(frame, expected, _REACH_EXTENTS)
        if self._rivals.accounts_for(match.place, expected):
            return self._appearance.find(frame, expected, _ON_THE_SPOT_EXTENTS)
        return match

    def _find_other(self, frame: Frame, match: Match) -> Match | None:
        """The likeliest stranger close by or, now and then, in the whole frame."""
        places = [match.runner_up, self._rivals.beside(match.place)]
        if self._frames % _SURVEY_FRAMES == 1:
            places += self._appearance.thumbnail.guesses(frame, match.place, 2)
        place = next((each for each in places if each and not each.overlaps(match.place)), None)
        if place is None:
            return None
        other = self._appearance.find(frame, place, _ON_THE_SPOT_EXTENTS)
        return None if other.place.overlaps(match.place) else other

    def _search(self, frame: Frame) -> Match | None:
        """Look where the target is due and at the best guesses elsewhere, then stay with one that matches."""
        if self._candidate:
            # A part of the target can match fairly well, so other sizes compete.
            places = [self._candidate[-1].place.scaled(scale) for scale in _CONFIRMING_SCALES]
            found = [self._appearance.find(frame, place, _CONFIRMING_REACH_EXTENTS) for place in places]
        else:
            expected = self._motion.expected
            scale = _SEARCH_SCALES[self._hidden_frames % len(_SEARCH_SCALES)]
            guesses = self._appearance.thumbnail.guesses(frame, expected.scaled(scale), 2)
            found = [self._appearance.find(frame, guess, _REACH_EXTENTS) for guess in guesses]
            found.append(self._find(frame, expected))
        best = max(found, key=self._margin)
        self._candidate = [*self._candidate, best] if self._margin(best) >= 0 else []
        if len(self._candidate) < _CONFIRMING_FRAMES:
            return None
        self._motion, self._candidate = Motion(best.place), []
        return best

    def _margin(self, match: Match) -> float:
        """By how much a match is good enough to take up. Less is asked where and when the target is due."""
        expected = self._motion.expected
        needed = max(_RETAKE_ANYWHERE, self._rivals.best_identity * _LEAD_OVER_STRANGERS)
        if not self._rivals.accounts_for(match.place, expected):
            surprise = np.hypot(
                expected.distance(match.place), 2 * np.log2(match.place.extent / expected.extent)
            )
            due = np.exp(-(surprise**2) / 2 - self._hidden_frames / _DUE_FRAMES)
            needed += due * (_RETAKE_WHERE_DUE - needed)
        return match.identity - needed


def _checked(box: ArrayLike, size: Size) -> Floats:
    corners = np.asarray(box, float).ravel()
    where = "target box " + ",".join(f"{corner:g}" for corner in corners)
    if corners.size != 4 or not np.isfinite(corners).all():
        raise FovealError(where, "is not four numbers", "Give X0,Y0,X1,Y1 in pixels")
    inside = clip(corners[None], width=size.width, height=size.height)[0]
    if np.abs(inside - corners).max() > _OVERHANG_PX:
        cause = f"reaches outside the frame, which is {size.width}x{size.height}"
        raise FovealError(where, cause, "Give X0,Y0,X1,Y1 in pixels of the first frame")
    if Place.of(inside).sides.min() < _LEAST_SIDE_PX:
        cause = f"is less than {_LEAST_SIDE_PX} pixels wide or high"
        raise FovealError(where, cause, "Give the top left corner and then the bottom right, as X0,Y0,X1,Y1")
    return np.asarray(inside)
