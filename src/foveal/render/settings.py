"""What a user may ask of the renderer."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from foveal.core.errors import FovealError, require_within

Axis: TypeAlias = Literal["x", "y", "z"]

_RANGES = {
    "views": (1, 360),
    "size": (16, 2048),
    "elevation": (-90, 90),
    "jitter": (0, 180),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True, kw_only=True)
class ViewSettings:
    """How each mesh is looked at."""

    views: int = 6
    """Pictures of each mesh, evenly spaced around it."""
    size: int = 224
    """The side of a picture, in pixels."""
    elevation: float = 30.0
    """Degrees by which the cameras look down."""
    jitter: float = 0.0
    """The most degrees by which a camera strays at random, both around and up or down."""
    seed: int = 0
    """Seeds the jitter and the sensor."""
    up: Axis | None = None
    """The meshes' axis that points up; otherwise the usual one for their layout or format."""
    sensor: bool = False
    """Add a depth camera's holes, noise and ragged edges."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            require_within(name, getattr(self, name), least, most)
        if self.up not in {None, *get_args(Axis)}:
            raise FovealError("up", f"found {self.up}", "Give x, y or z")
