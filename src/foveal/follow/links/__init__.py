"""The ways that commands reach a vehicle, a file each, and the `wires` that carry their bytes."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeAlias

from foveal.core.errors import FovealError
from foveal.core.extras import require_extra
from foveal.follow.links import wires
from foveal.follow.links.json_lines import JsonLines
from foveal.follow.loop import Link
from foveal.runtime.addresses import public_name, scheme_of

Tell: TypeAlias = Callable[[str], None]


def _mavlink(wire: wires.Wire, tell: Tell) -> Link:
    require_extra("mavlink", ["pymavlink"], "a MAVLink link")
    from foveal.follow.links.mavlink import Mavlink

    return Mavlink(wire, tell)


LINKS: dict[str, tuple[Callable[[str], wires.Wire], Callable[[wires.Wire, Tell], Link]]] = {
    "json": (wires.Tcp, lambda wire, _: JsonLines(wire)),
    "mavlink": (wires.Udp, _mavlink),
    "mavlink+listen": (wires.UdpListener, _mavlink),
    "mavlink+tcp": (wires.Tcp, _mavlink),
    "mavlink+serial": (wires.Serial, _mavlink),
}


@contextmanager
def open_link(url: str, tell: Tell) -> Iterator[Link]:
    """A link whose far end has answered. `tell` gets its messages."""
    if (scheme := scheme_of(url)) not in LINKS:
        remedy = f"Start it with {', '.join(f'{name}://' for name in LINKS)}; quadsim:// goes as the source"
        raise FovealError(public_name(url), "is not a kind of link that Foveal has", remedy)
    connect, speak = LINKS[scheme]
    with closing(connect(url)) as wire:
        yield speak(wire, tell)
