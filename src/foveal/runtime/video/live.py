"""Keeping up with a source that doesn't wait."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Generic, NamedTuple, TypeVar

from foveal.core.errors import Unreadable
from foveal.core.pictures import Picture
from foveal.runtime.video.shots import Shot

Raw = TypeVar("Raw")

RECONNECT = "Check that it is on and connected"
_CLOSING_S = 1.0


@contextmanager
def newest(
    feed: Generator[Raw], develop: Callable[[Raw], Picture], name: str, patience_s: float
) -> Iterator[Generator[Shot]]:
    """Drain `feed` in a thread, which also closes it. Only the frames that are taken are developed."""
    latest = _Latest[Raw](name)
    thread = threading.Thread(target=latest.drain, args=(feed,), daemon=True)
    thread.start()

    def shots() -> Generator[Shot]:
        first = arrival = latest.take(2 * patience_s)  # a stream begins at its next key frame
        while True:
            # Arrival is the one clock that every live source has: an MJPEG stream's times are made up.
            time_s = arrival.captured_s - first.captured_s
            yield Shot(arrival.number - first.number, time_s, arrival.captured_s, develop(arrival.raw))
            arrival = latest.take(patience_s)

    try:
        yield shots()
    finally:
        latest.wanted = False
        thread.join(_CLOSING_S)  # a stalled read ends by itself, later


class _Arrival(NamedTuple, Generic[Raw]):
    number: int
    captured_s: float
    raw: Raw


class _Latest(Generic[Raw]):
    """A place for one frame, which each new frame takes."""

    def __init__(self, name: str) -> None:
        self.wanted, self._name = True, name
        self._changed = threading.Condition()
        self._arrival: _Arrival[Raw] | None = None
        self._end: Exception | None = None

    def drain(self, feed: Generator[Raw]) -> None:
        end: Exception = Unreadable(self._name, "stopped sending frames", RECONNECT)
        try:
            with closing(feed):
                for number, raw in enumerate(feed):
                    if not self.wanted:
                        break
                    with self._changed:
                        self._arrival = _Arrival(number, time.monotonic(), raw)
                        self._changed.notify()
        except Exception as error:  # raised in the thread that takes frames
            end = error
        with self._changed:
            self._end = end
            self._changed.notify()

    def take(self, patience_s: float) -> _Arrival[Raw]:
        with self._changed:
            self._changed.wait_for(lambda: self._arrival or self._end, patience_s)
            arrival, self._arrival = self._arrival, None
        if arrival is None:
            raise self._end or Unreadable(self._name, f"sent no frame for {patience_s:g} s", RECONNECT)
        return arrival
