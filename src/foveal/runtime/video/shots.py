"""What every source of frames gives."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from foveal.core.pictures import Picture

USUAL_FPS = 30.0  # for a source that states no rate


class Shot(NamedTuple):
    number: int
    """From 0. The numbers of the frames that a live source drops are skipped."""
    time_s: float
    """In the source's own time, from 0 at the first shot."""
    captured_s: float
    """When it was decoded, on `time.monotonic`."""
    picture: Picture


@dataclass(frozen=True)
class Frames:
    """An open source, to go through once. A `live` one gives its newest frame, and any other every frame."""

    name: str
    """Safe to show: it holds no password."""
    live: bool
    fps: float
    count: int | None
    """How many frames the source says it has."""
    shots: Generator[Shot]

    def __iter__(self) -> Iterator[Shot]:
        return self.shots


def believable(fps: float | None) -> float:
    """Sources that don't know their rate state 0, or the rate of their clock."""
    return float(fps) if fps and 0 < fps < 1000 else USUAL_FPS
