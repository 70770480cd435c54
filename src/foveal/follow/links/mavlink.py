"""Velocity set-points for PX4's Offboard mode and ArduPilot's Guided. Nothing here arms or changes mode."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from foveal.core.errors import FovealError
from foveal.core.extras import require_extra
from foveal.follow.links import wires
from foveal.follow.loop import PERIOD_S, Link, Tell
from foveal.follow.steps import Step
from foveal.runtime.addresses import scheme_of

require_extra("mavlink", ["pymavlink"], "a MAVLink link")

from pymavlink.dialects.v20 import common  # noqa: E402

_WIRES: dict[str | None, Callable[[str], wires.Wire]] = {
    "mavlink": wires.Udp,
    "mavlink+listen": wires.UdpListener,
    "mavlink+tcp": wires.Tcp,
    "mavlink+serial": wires.Serial,
}
_VELOCITY_AND_YAW_RATE = 0b101_1100_0111  # a set bit means "ignore": position, acceleration and yaw
_ON_THE_SURFACE = _VELOCITY_AND_YAW_RATE | common.POSITION_TARGET_TYPEMASK_VZ_IGNORE
_SURFACE_TYPES = (common.MAV_TYPE_GROUND_ROVER, common.MAV_TYPE_SURFACE_BOAT)
_HEARTBEAT_S, _SILENCE_S = 1.0, 3.0
_READ_BYTES = 2**14  # for each turn of the loop, so that a flood can't hold up a stop
_MOST_READS = 256


@contextmanager
def connect(url: str, tell: Tell) -> Iterator[Link]:
    with closing(_WIRES[scheme_of(url)](url)) as wire:
        yield Mavlink(wire, tell)


class Mavlink:
    """Speaks as the onboard computer of the first autopilot whose heartbeat it hears."""

    def __init__(self, wire: wires.Wire, tell: Tell) -> None:
        self._wire, self._tell = wire, tell
        self._codec = common.MAVLink(wire, 1, common.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._codec.robust_parsing = True
        self._vehicle: tuple[int, int] | None = None
        self._mask, self._silent = _VELOCITY_AND_YAW_RATE, False
        self._start_s, self._heard_s, self._beat_s = time.monotonic(), -math.inf, -math.inf
        while not self._converse():
            if time.monotonic() - self._start_s > wires.ANSWER_S:
                cause = f"doesn't answer: no autopilot's heartbeat came in {wires.ANSWER_S:g} s"
                raise FovealError(wire.name, cause, wires.CHECK_IT)
            time.sleep(PERIOD_S)

    def send(self, step: Step) -> None:
        boot_ms = int(1000 * (time.monotonic() - self._start_s)) % 2**32
        position, velocity, acceleration = (0, 0, 0), (step.command.forward, 0, 0), (0, 0, 0)
        self._codec.set_position_target_local_ned_send(
            boot_ms,
            *(self._vehicle or ()),
            common.MAV_FRAME_BODY_NED,
            self._mask,
            *position,
            *velocity,
            *acceleration,
            yaw=0,
            yaw_rate=0 - step.command.yaw_rate,  # z points down, so a positive rate turns right
        )
        self._converse()
        if self._silent != (silent := time.monotonic() - self._heard_s > _SILENCE_S):
            self._silent = silent
            self._tell(f"{self._wire.name}: the autopilot {'has fallen silent' if silent else 'is back'}.")

    def _converse(self) -> bool:
        """Trade heartbeats. Whether an autopilot has been heard."""
        if time.monotonic() - self._beat_s >= _HEARTBEAT_S:
            self._beat_s = time.monotonic()
            self._codec.heartbeat_send(
                common.MAV_TYPE_ONBOARD_CONTROLLER,
                common.MAV_AUTOPILOT_INVALID,
                0,
                0,
                common.MAV_STATE_ACTIVE,
            )
        data = b""
        for _ in range(_MOST_READS):
            data += (more := self._wire.read())
            if not more or len(data) >= _READ_BYTES:
                break
        for message in self._codec.parse_buffer(data) or ():
            if message.get_type() == "HEARTBEAT" and message.autopilot != common.MAV_AUTOPILOT_INVALID:
                self._hear(message)
        return self._vehicle is not None

    def _hear(self, heartbeat: Any) -> None:
        sender = heartbeat.get_srcSystem(), heartbeat.get_srcComponent()
        if self._vehicle is None:
            self._vehicle, self._codec.srcSystem = sender, sender[0]
            if heartbeat.autopilot == common.MAV_AUTOPILOT_ARDUPILOTMEGA and heartbeat.type in _SURFACE_TYPES:
                self._mask = _ON_THE_SURFACE
            self._tell(
                f"{self._wire.name}: steering system {sender[0]}, once it is in Offboard or Guided mode."
            )
        if sender == self._vehicle:
            self._heard_s = time.monotonic()
