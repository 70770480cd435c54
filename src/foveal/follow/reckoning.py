"""Where the target is and how it moves, seen or not, by its fixes and the vehicle's own commands.

A place or a velocity is the complex number ahead + i left, from the vehicle as it now stands.
"""

import cmath
import math

from foveal.follow.steps import STOP, Command, Fix

# No link reports the vehicle's motion, so it is taken to obey this late. Each fix mends what that gets wrong.
_FORWARD_LAG_S, _TURN_LAG_S = 0.45, 0.25
_PLACE_MEMORY_S, _VELOCITY_MEMORY_S = 0.12, 0.5
_COAST_S = 6.0  # a walker keeps their course for about this long
_LEAP_M_S = 2.0  # a target whose legs go behind something seems to leap away, and a real one can't


class Reckoning:
    """An alpha-beta filter, in a frame that moves with the vehicle."""

    def __init__(self, fix: Fix) -> None:
        self.place_m, self.velocity_m_s = cmath.rect(fix.range_m, fix.bearing), 0j
        self._own, self._unseen_s = STOP, 0.0

    def advance(self, command: Command, passed_s: float) -> None:
        """Let time pass, with the vehicle under `command`."""
        self._own = Command(
            _toward(self._own.forward, command.forward, passed_s / _FORWARD_LAG_S),
            _toward(self._own.yaw_rate, command.yaw_rate, passed_s / _TURN_LAG_S),
        )
        turn = cmath.rect(1, -self._own.yaw_rate * passed_s)
        self.place_m = (self.place_m + (self.velocity_m_s - self._own.forward) * passed_s) * turn
        self.velocity_m_s *= turn * math.exp(-passed_s / _COAST_S)
        self._unseen_s += passed_s

    def correct(self, fix: Fix) -> None:
        range_m = min(fix.range_m, abs(self.place_m) + _LEAP_M_S * self._unseen_s)
        error_m = cmath.rect(range_m, fix.bearing) - self.place_m
        shift_m = error_m * -math.expm1(-self._unseen_s / _PLACE_MEMORY_S)
        self.velocity_m_s += shift_m / (_VELOCITY_MEMORY_S + self._unseen_s)
        # A bearing is far surer than a range, and needs no smoothing.
        self.place_m, self._unseen_s = cmath.rect(abs(self.place_m + shift_m), fix.bearing), 0.0

    @property
    def receding_m_s(self) -> float:
        """The target's own speed along the line of sight."""
        return (self.velocity_m_s * cmath.rect(1, -cmath.phase(self.place_m))).real


def _toward(value: float, goal: float, time_constants: float) -> float:
    return goal + (value - goal) * math.exp(-time_constants)
