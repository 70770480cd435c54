"""A Socket.IO server for QuadSim.

The simulator asks for Engine.IO 4 but speaks version 3, which today's Socket.IO servers don't, so this is a
plain WebSocket server.
"""

import json
import logging
import math
import socket
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.server import ServerConnection, serve
from websockets.typing import Origin

from foveal.follow.links.wires import failing_as, host_and_port
from foveal.follow.loop import Tell
from foveal.runtime.addresses import scheme_of

_PORT, _MOST_BYTES = 4567, 2**22
_MOST_COMPLAINTS = 3
_PING, _PONG, _CONNECTED, _EVENT, _GOODBYES = "2", "3", "40", "42", ("41", "1")
# The library would log a traceback for each stray caller.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL)


class Server:
    """Serves the client that connected last. `hear` gets a client, and its event's name and last argument."""

    def __init__(self, url: str, hear: Callable[[object, Any, Any], None], tell: Tell) -> None:
        host, port = host_and_port(url, _PORT)
        self._hear, self._tell, self._complaints = hear, tell, 0
        self.client: ServerConnection | None = None
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with failing_as(url, "can't be served", "Stop whatever else has this port, or give another"):
            listener = socket.create_server((host, port), family=family)
        self.port: int = listener.getsockname()[1]
        self.name = f"{scheme_of(url)}://{host}:{self.port}"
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

    def start(self) -> None:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self._tell(f"{self.name}: waiting for the simulator.")

    def close(self) -> None:
        if client := self.client:
            client.close()
        self._server.shutdown()

    def emit(self, name: str, fields: dict[str, Any]) -> None:
        if client := self.client:
            with suppress(ConnectionClosed):
                client.send(_EVENT + json.dumps([name, fields], allow_nan=False, separators=(",", ":")))

    def complain(self, what: str) -> None:
        self._complaints += 1
        if self._complaints <= _MOST_COMPLAINTS or math.log10(self._complaints).is_integer():
            self._tell(f"{self.name}: left out {what[:200]}; {self._complaints} so far.")

    def _attend(self, client: ServerConnection) -> None:
        """Runs in the client's own thread, so that pings are answered while the model works."""
        greeting = {"sid": uuid.uuid4().hex, "upgrades": [], "pingInterval": 25000, "pingTimeout": 60000}
        cause = "has left"
        try:
            client.send("0" + json.dumps(greeting, separators=(",", ":")))
            client.send(_CONNECTED)
            former, self.client, self._complaints = self.client, client, 0
            if former:
                threading.Thread(target=former.close, daemon=True).start()  # a dead one is slow to close
            self._tell(f"{self.name}: the simulator has connected.")
            while (message := client.recv()) not in _GOODBYES:
                self._receive(client, message)
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                cause = f"sent a message of over {_MOST_BYTES // 2**20} MB, and is cut off"
        if self.client is client:
            self.client = None
            self._tell(f"{self.name}: the simulator {cause}. Waiting for it to return.")

    def _receive(self, client: ServerConnection, message: str | bytes) -> None:
        if isinstance(message, str) and message.startswith(_PING):
            client.send(_PONG + message[1:])
        elif (event := _event(message)) is None:
            if message != _CONNECTED:
                self.complain(f"a message that is no Socket.IO event, starting {message[:20]!r}")
        else:
            self._hear(client, event[0], event[-1])


def _event(message: str | bytes) -> list[Any] | None:
    """The name and the arguments."""
    if isinstance(message, str) and message.startswith(_EVENT):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(message.removeprefix(_EVENT)), list) and event:
                return event
    return None
