"""From where the target is to a forward speed and a turn rate, within every limit."""

import math

from foveal.follow.settings import Settings
from foveal.follow.steps import STOP, Command, Fix

_RANGE_GAIN, _BEARING_GAIN = 1.5, 2.0  # a second
# Keeping pace with a walker takes speed even at the right range, so a share of the recent commands carries
# on. Being less than all of them, it can't wind up while a vehicle isn't obeying, as an integral would.
_CARRY, _CARRY_S = 0.8, 1.2
_TURN_CARRY, _TURN_CARRY_S = 0.5, 0.6
_FADE_S = 2.0
_APPROACH_S = 1.0  # at its speed, the vehicle is always this long from the minimum distance
# A target whose legs go behind something seems to leap away, and a real one can't.
_RECEDING_M_S = 2.0
_LONGEST_STEP_S = 0.25  # a command has lapsed by the end of a longer gap, which earns no more acceleration


def limited(wanted: Command, last: Command, passed_s: float, settings: Settings) -> Command:
    """`wanted`, as far as the limits allow after `last`. One that isn't finite is a stop."""
    if not all(map(math.isfinite, wanted)):
        return STOP
    change = settings.acceleration_m_s2 * min(max(passed_s, 0), _LONGEST_STEP_S)
    forward = min(max(wanted.forward, -settings.reverse_m_s), settings.speed_m_s)
    # Slowing is never held back: the vehicle brakes as hard as it is set to.
    forward = min(max(forward, min(last.forward, 0) - change), max(last.forward, 0) + change)
    return Command(forward, min(max(wanted.yaw_rate, -settings.turn_rad_s), settings.turn_rad_s))


class Controller:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last = self._recent = STOP
        self._range_m = math.inf

    def steer(self, fix: Fix, passed_s: float) -> Command:
        """For a frame that shows the target, `passed_s` after the one before."""
        settings, recent = self._settings, self._recent
        receding_m = (_RECEDING_M_S - min(self._last.forward, 0)) * passed_s
        self._range_m = min(fix.range_m, self._range_m + receding_m)
        forward = _RANGE_GAIN * (self._range_m - settings.distance_m) + _CARRY * recent.forward
        room_m = 0 if fix.cut else max(self._range_m - settings.clearance_m, 0)
        # What lies to one side is reached by turning first.
        forward = min(forward * math.cos(fix.bearing), room_m / _APPROACH_S)
        wanted = Command(forward, _BEARING_GAIN * fix.bearing + _TURN_CARRY * recent.yaw_rate)
        self._last = limited(wanted, self._last, passed_s, settings)
        self._recent = Command(
            _toward(recent.forward, self._last.forward, passed_s / _CARRY_S),
            _toward(recent.yaw_rate, self._last.yaw_rate, passed_s / _TURN_CARRY_S),
        )
        return self._last

    def wait(self, passed_s: float) -> Command:
        """While the target is hidden: stand, and go on turning the way that it went, less and less."""
        self._range_m += _RECEDING_M_S * passed_s
        self._recent = self._recent._replace(yaw_rate=_toward(self._recent.yaw_rate, 0, passed_s / _FADE_S))
        self._last = Command(0.0, self._recent.yaw_rate)
        return self._last

    def stop(self) -> Command:
        self._last, self._recent, self._range_m = STOP, STOP, math.inf
        return STOP


def _toward(value: float, goal: float, time_constants: float) -> float:
    return goal + (value - goal) * math.exp(-time_constants)
