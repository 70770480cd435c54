import os
import socket
import threading
import tty
from contextlib import ExitStack, closing, suppress
from functools import partial

import pytest
from pymavlink.dialects.v20 import ardupilotmega as dialect

from foveal import FovealError
from foveal.follow.links import mavlink, open_link, wires
from tests.follow.peers import moving, until

PX4 = dialect.MAV_TYPE_QUADROTOR, dialect.MAV_AUTOPILOT_PX4
ROVER = dialect.MAV_TYPE_GROUND_ROVER, dialect.MAV_AUTOPILOT_ARDUPILOTMEGA
GROUND_STATION = dialect.MAV_TYPE_GCS, dialect.MAV_AUTOPILOT_INVALID


def heartbeat(kind, system=7):
    return dialect.MAVLink_heartbeat_message(*kind, 0, 0, 0, 3).pack(dialect.MAVLink(None, system, 1))


class Autopilot:
    """Repeats its `greeting`, and parses strictly whatever it is sent."""

    def __init__(self, greeting, read, write):
        self.greeting, self.messages, self._done = greeting, [], threading.Event()
        self._thread = threading.Thread(target=self._run, args=(read, write), daemon=True)
        self._thread.start()

    def _run(self, read, write):
        parser = dialect.MAVLink(None)
        while not self._done.wait(0.01):
            with suppress(OSError):
                self.messages += parser.parse_buffer(read()) or []
            with suppress(OSError):
                write(self.greeting)

    def set_points(self, count):
        def found():
            return [each for each in self.messages if each.get_type() == "SET_POSITION_TARGET_LOCAL_NED"]

        until(lambda: len(found()) >= count)
        return found()

    def close(self):
        self._done.set()
        self._thread.join()


def over_udp(stack):
    end = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    end.bind(("127.0.0.1", 0))
    end.setblocking(False)

    def read():
        data, sender = end.recvfrom(999)
        end.connect(sender)
        return data

    return f"mavlink://127.0.0.1:{end.getsockname()[1]}", read, end.send


def over_tcp(stack):
    listener, ends = stack.enter_context(socket.create_server(("127.0.0.1", 0))), []
    listener.setblocking(False)

    def end():
        if not ends:
            ends.append(stack.enter_context(listener.accept()[0]))
        return ends[0]

    url = f"mavlink+tcp://127.0.0.1:{listener.getsockname()[1]}"
    return url, lambda: end().recv(999, socket.MSG_DONTWAIT), lambda data: end().send(data)


def over_serial(stack):
    near, far = os.openpty()
    for end in (near, far):
        stack.callback(os.close, end)
    tty.setraw(far)
    os.set_blocking(near, False)
    return (
        f"mavlink+serial://{os.ttyname(far)}?baud=115200",
        partial(os.read, near, 999),
        partial(os.write, near),
    )


@pytest.fixture
def autopilot():
    with ExitStack() as stack:

        def start(greeting, over=over_udp):
            url, read, write = over(stack)
            return url, stack.enter_context(closing(Autopilot(greeting, read, write)))

        yield start


@pytest.mark.parametrize("over", [over_udp, over_tcp, over_serial])
def test_a_command_is_a_body_velocity_with_the_yaw_rate_turned_round(autopilot, over):
    url, vehicle = autopilot(heartbeat(GROUND_STATION, 255) + heartbeat(PX4), over)
    with open_link(url, print) as link:
        link.send(moving(forward=1.5, yaw_rate=0.25))
        link.send(moving().halt())
        go, stop = vehicle.set_points(2)
    assert (go.coordinate_frame, go.type_mask, go.target_system, go.target_component) == (8, 1479, 7, 1)
    assert (go.get_srcSystem(), go.get_srcComponent()) == (7, 191)
    assert [(each.vx, each.vy, each.vz, each.yaw_rate) for each in (go, stop)] == [
        (1.5, 0, 0, -0.25),
        (0,) * 4,
    ]
    assert {each.get_type() for each in vehicle.messages} <= {"HEARTBEAT", "SET_POSITION_TARGET_LOCAL_NED"}


def test_a_listener_answers_whoever_calls():
    with (
        closing(wires.UdpListener("mavlink+listen://:0")) as wire,
        socket.socket(type=socket.SOCK_DGRAM) as end,
    ):
        assert wire._socket.getsockname()[0] == "127.0.0.1"
        end.connect(wire._socket.getsockname())
        end.setblocking(False)
        with closing(Autopilot(heartbeat(ROVER), partial(end.recv, 999), end.send)) as vehicle:
            mavlink.Mavlink(wire, print).send(moving())
            assert vehicle.set_points(1)[0].type_mask == 1511


def test_noise_on_the_wire_is_passed_over(autopilot):
    url, vehicle = autopilot(b"\xfd\x05torn" + bytes(range(256)) * 40 + bytes(300) + heartbeat(PX4))
    with open_link(url, print) as link:
        link.send(moving())
        assert vehicle.set_points(1)[0].target_system == 7


def test_no_command_goes_where_no_autopilot_answers(autopilot, monkeypatch):
    monkeypatch.setattr(wires, "ANSWER_S", 0.3)
    url, vehicle = autopilot(heartbeat(GROUND_STATION))
    with pytest.raises(FovealError, match="no autopilot's heartbeat"):
        open_link(url, print).__enter__()
    assert {each.get_type() for each in until(lambda: vehicle.messages)} == {"HEARTBEAT"}


def test_the_user_is_told_when_the_autopilot_falls_silent_and_returns(autopilot, monkeypatch):
    monkeypatch.setattr(mavlink, "_SILENCE_S", 0.2)
    (url, vehicle), told = autopilot(heartbeat(PX4)), []
    with open_link(url, told.append) as link:
        for greeting, news in ((heartbeat(PX4, system=8), "silent"), (heartbeat(PX4), "back")):
            vehicle.greeting = greeting
            until(lambda news=news: link.send(moving()) or news in told[-1])
