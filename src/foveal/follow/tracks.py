"""One object from frame to frame: where it is going, and what it looks like."""

import math
from dataclasses import dataclass, field

import numpy as np

from foveal.core.boxes import Floats
from foveal.follow.appearance import Look, blended
from foveal.follow.candidates import Candidate

_LONGEST_COAST_S = 1.0
_VELOCITY_MEMORY_S = 0.25
# How far from its expected place an object may turn up: a share of its size, and more for each second unseen,
# in which it may swerve and the camera may turn.
_REACH, _REACH_A_SECOND, _FRAME_WIDTHS_A_SECOND = 0.3, 1.0, 0.5
_GROWTH = math.log(3)  # a box that loses its lower half behind something is still the same object


@dataclass(eq=False)
class Track:
    box: Floats
    look: Look
    seen_s: float
    score: float = 0.0
    sureness: float = 0.0
    """Running means of its candidates' `score` and `sure`."""
    velocity_px_s: Floats = field(default_factory=lambda: np.zeros(2))

    def expected(self, time_s: float) -> Floats:
        return self.box + np.tile(self.velocity_px_s, 2) * min(time_s - self.seen_s, _LONGEST_COAST_S)

    def surprise(self, boxes: Floats, time_s: float, frame_width: int) -> Floats:
        """How far each box is from the expected place and size, where 1 is out of reach: (N, 4) -> (N,)."""
        expected, unseen_s = self.expected(time_s), time_s - self.seen_s
        size = (expected[2:] - expected[:2]).max()
        reach = size * _REACH + unseen_s * (size * _REACH_A_SECOND + frame_width * _FRAME_WIDTHS_A_SECOND)
        shifts = (boxes[:, :2] + boxes[:, 2:] - expected[:2] - expected[2:]) / 2
        growth = np.log((boxes[:, 2:] - boxes[:, :2]).max(axis=1) / size) / (_GROWTH + unseen_s)
        return np.asarray(np.hypot(np.hypot(*shifts.T) / reach, growth))

    def move(self, candidate: Candidate, time_s: float) -> None:
        if (passed_s := time_s - self.seen_s) > 0:
            shift = (candidate.box - self.box).reshape(2, 2).mean(axis=0)
            share = -math.expm1(-passed_s / _VELOCITY_MEMORY_S)
            self.velocity_px_s = self.velocity_px_s + share * (shift / passed_s - self.velocity_px_s)
        self.score += (candidate.score - self.score) / 3
        self.sureness += (candidate.sure - self.sureness) / 3
        self.box, self.seen_s = candidate.box, time_s

    def learn(self, look: Look, share: float) -> None:
        self.look = blended(self.look, look, share)


def pair_off(costs: Floats) -> dict[int, int]:
    """A column for each row that has one at a finite cost, cheapest pairs first."""
    pairs: dict[int, int] = {}
    rows, columns = np.nonzero(np.isfinite(costs))
    for place in np.argsort(costs[rows, columns], kind="stable"):
        if rows[place] not in pairs and columns[place] not in pairs.values():
            pairs[int(rows[place])] = int(columns[place])
    return pairs
