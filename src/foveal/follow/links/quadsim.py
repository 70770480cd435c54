"""Udacity's QuadSim, which connects to Foveal, sends frames, and flies after the points that it is given.

It asks for Engine.IO 4 but speaks version 3, which today's Socket.IO servers don't, so this is a plain
WebSocket server.
"""

import base64
import io
import json
import logging
import math
import socket
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

import numpy as np
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.server import ServerConnection, serve
from websockets.typing import Origin

from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.depth import Depth
from foveal.core.errors import FovealError
from foveal.core.pictures import Picture, Size, as_picture
from foveal.follow.links.wires import failing_as, host_and_port
from foveal.follow.steps import Step
from foveal.runtime.video import Shot

SCHEME, FPS = "quadsim", 5.0

_PORT, _FIELD_OF_VIEW_DEG, _FARTHEST_M = 4567, 60, 50
_MOST_BYTES, _MOST_SIDE_PX = 2**22, 2048
_MOST_COMPLAINTS = 3
_PING, _PONG, _CONNECTED, _EVENT, _GOODBYES = "2", "3", "40", "42", ("41", "1")
_UNHEARD = logging.Logger(
    __name__, logging.CRITICAL
)  # the library would log a traceback for each stray caller


@dataclass(frozen=True, eq=False)
class _Arrival:
    number: int
    captured_s: float
    client: ServerConnection
    fields: Any


class QuadSim:
    """Both the source of frames and the link. It serves the client that connected last."""

    def __init__(self, url: str, tell: Callable[[str], None]) -> None:
        host, port = host_and_port(url, _PORT)
        self._tell, self._farthest_m = tell, _farthest(url)
        with failing_as(url, "can't be served", "Stop whatever else has this port, or give another"):
            listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        self.port: int = listener.getsockname()[1]
        self.name = f"{SCHEME}://{host}:{self.port}"
        # Any page in a browser may call a port of this machine, and must then say where it is from.
        origins = [None, *(Origin(f"http://{name}:{self.port}") for name in (host, "127.0.0.1", "localhost"))]
        self._server = serve(
            self._attend,
            sock=listener,
            origins=origins,
            compression=None,
            open_timeout=2,
            ping_interval=None,
            close_timeout=0.5,
            max_size=_MOST_BYTES,
            logger=_UNHEARD,
        )
        self._arrived = threading.Condition()
        self._waiting: deque[_Arrival] = deque(maxlen=1)
        self._taken: deque[tuple[_Arrival, Camera]] = deque(maxlen=8)
        self._client: ServerConnection | None = None
        self._frames, self._answered, self._complaints, self._chasing = 0, -1, 0, False

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self._tell(f"{self.name}: waiting for the simulator.")
        return self

    def __exit__(self, *_: object) -> None:
        if client := self._client:
            client.close()
        self._server.shutdown()

    def __iter__(self) -> Iterator[tuple[Shot, Depth]]:
        """The newest frame, for ever: the simulator may leave and come back."""
        start_s = None
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._waiting)
                arrival = self._waiting.pop()
            try:
                picture, depth_m, camera = self._decode(arrival.fields)
            except (
                ValueError,
                KeyError,
                TypeError,
                OSError,
                SyntaxError,
                Image.DecompressionBombError,
            ) as error:
                self._complain(f"a sensor_frame that can't be read ({type(error).__name__}: {error})")
                continue
            start_s = start_s or arrival.captured_s
            self._taken.append((arrival, camera))
            yield Shot(arrival.number, arrival.captured_s - start_s, arrival.captured_s, picture), depth_m

    def send(self, step: Step) -> None:
        """A point for each frame that shows the target, once. While it is hidden, the last one holds."""
        if (step.halted or step.state == "lost") and self._chasing:
            self._chasing = False
            self._emit("object_lost", {"data": ""})
        for arrival, camera in tuple(self._taken):
            if arrival.number == step.frame > self._answered and arrival.client is self._client:
                self._answered = step.frame
                if step.fix and step.box is not None:
                    self._chasing = True
                    point = camera.unproject(step.box.reshape(2, 2).mean(axis=0), step.fix.depth_m)
                    self._emit("object_detected", {"coords": point.round(3).tolist()})

    def _emit(self, name: str, fields: dict[str, Any]) -> None:
        if client := self._client:
            with suppress(ConnectionClosed):
                client.send(_EVENT + json.dumps([name, fields], allow_nan=False, separators=(",", ":")))

    def _attend(self, client: ServerConnection) -> None:
        """Runs in the client's own thread, so that pings are answered while the model works."""
        greeting = {"sid": uuid.uuid4().hex, "upgrades": [], "pingInterval": 25000, "pingTimeout": 60000}
        cause = "has left"
        try:
            client.send("0" + json.dumps(greeting, separators=(",", ":")))
            client.send(_CONNECTED)
            former, self._client, self._complaints = self._client, client, 0
            if former:
                threading.Thread(target=former.close, daemon=True).start()  # a dead one is slow to close
            self._tell(f"{self.name}: the simulator has connected.")
            while (message := client.recv()) not in _GOODBYES:
                self._receive(client, message)
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                cause = f"sent a message of over {_MOST_BYTES // 2**20} MB, and is cut off"
        if self._client is client:
            self._client = None
            self._tell(f"{self.name}: the simulator {cause}. Waiting for it to return.")

    def _receive(self, client: ServerConnection, message: str | bytes) -> None:
        if isinstance(message, str) and message.startswith(_PING):
            client.send(_PONG + message[1:])
        elif (event := _event(message)) is None:
            if message != _CONNECTED:
                self._complain(f"a message that is no Socket.IO event, starting {message[:20]!r}")
        elif event[0] == "sensor_frame":
            with self._arrived:
                self._waiting.append(_Arrival(self._frames, time.monotonic(), client, event[-1]))
                self._frames += 1
                self._arrived.notify()

    def _decode(self, fields: Any) -> tuple[Picture, Depth, Camera]:
        picture, levels = _picture(fields["rgb_image"]), _picture(fields["depth_image"])[..., 0]
        x, y, z, roll, pitch, yaw = numbers = [float(part) for part in str(fields["gimbal_pose"]).split(",")]
        if not all(abs(number) < 1e9 for number in numbers):
            raise ValueError("gimbal_pose is not finite")
        lens = Intrinsics.from_field_of_view(Size.of(picture), math.radians(_FIELD_OF_VIEW_DEG))
        pose = Pose((x, y, z), math.radians(yaw), math.radians(pitch), math.radians(roll))
        depth_m = np.where(levels < 255, levels, 0) * np.float32(self._farthest_m / 255)
        return picture, depth_m.astype(np.float32), Camera(lens, pose)

    def _complain(self, what: str) -> None:
        self._complaints += 1
        if self._complaints <= _MOST_COMPLAINTS or math.log10(self._complaints).is_integer():
            self._tell(f"{self.name}: left out {what[:200]}; {self._complaints} so far.")


def _event(message: str | bytes) -> list[Any] | None:
    """The name and the arguments."""
    if isinstance(message, str) and message.startswith(_EVENT):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(message.removeprefix(_EVENT)), list) and event:
                return event
    return None


def _picture(text: str) -> Picture:
    with Image.open(io.BytesIO(base64.b64decode(text)), formats=("JPEG", "PNG")) as image:
        if max(image.size) > _MOST_SIDE_PX:
            raise ValueError(f"a picture is over {_MOST_SIDE_PX} pixels a side")
        return as_picture(image)


def _farthest(url: str) -> float:
    """The metres that the depth picture's highest value stands for."""
    with suppress(ValueError):
        if 0 < (metres := float(parse_qs(urlsplit(url).query).get("far", [_FARTHEST_M])[0])) < 1e6:
            return metres
    raise FovealError(url, "has no usable far=", "Give the depth picture's range in metres, such as ?far=100")
