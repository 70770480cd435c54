"""From each picture to a state and a command."""

import math

import numpy as np

from foveal.core.camera import Intrinsics
from foveal.core.depth import Depth
from foveal.core.errors import FovealError
from foveal.core.pictures import Picture, Size, as_picture
from foveal.follow.candidates import Finder
from foveal.follow.controller import Controller
from foveal.follow.ranging import height_at, locate
from foveal.follow.settings import PERSON_HEIGHT_M, Settings
from foveal.follow.steps import Fix, Sight, Step
from foveal.follow.targets import DrawnTarget, Target, aim_at

_DEFAULTS = Settings()


class Follower:
    """Follows `target`: a class of `model`, or a box `x0, y0, x1, y1` in the first picture."""

    def __init__(self, target: Target, model: Finder | None = None, settings: Settings = _DEFAULTS) -> None:
        self.settings = settings
        self._target, self._controller = aim_at(target, model, settings.lost_s), Controller(settings)
        # A drawn box may hold a cup or a bus, and a guess at its height could drive the vehicle into it.
        self.height_m = settings.height_m or (
            None if isinstance(self._target, DrawnTarget) else PERSON_HEIGHT_M
        )
        self._frames = 0
        self._time_s: float | None = None
        self._seen_s: float | None = None

    def step(self, picture: Picture, time_s: float, depth_m: Depth | None = None) -> Step:
        """`time_s` is when the picture was taken. `depth_m` shows the same view, with 0 for no reading."""
        if not math.isfinite(time_s):
            raise FovealError("time_s", f"found {time_s}", "Give the seconds at which the picture was taken")
        last_s = time_s if self._time_s is None else self._time_s
        frame, self._frames, self._time_s = self._frames, self._frames + 1, max(time_s, last_s)
        passed_s, picture = self._time_s - last_s, as_picture(picture)
        sight = self._target.find(picture, self._time_s)
        if sight and np.isfinite(sight.box).all():
            self._seen_s, fix = self._time_s, self._locate(sight, Size.of(picture), depth_m)
            return Step(frame, time_s, "following", self._controller.steer(fix, passed_s), sight.box, fix)
        if self._seen_s is not None and self._time_s - self._seen_s <= self.settings.lost_s:
            return Step(frame, time_s, "hidden", self._controller.wait(passed_s))
        return Step(frame, time_s, "searching" if self._seen_s is None else "lost", self._controller.stop())

    def rest(self) -> None:
        """Note that the last command was not sent, so that the next one starts from rest."""
        self._controller.stop()

    def _locate(self, sight: Sight, size: Size, depth_m: Depth | None) -> Fix:
        lens = Intrinsics.from_field_of_view(size, math.radians(self.settings.field_of_view_deg))
        self.height_m = self.height_m or height_at(sight.box, lens, self.settings.distance_m)
        return locate(sight.box, lens, self.height_m * sight.shown, depth_m)
