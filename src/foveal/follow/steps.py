"""What a follower makes of one frame."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from foveal.core.boxes import Floats

State: TypeAlias = Literal["searching", "following", "hidden", "lost"]


class Command(NamedTuple):
    """Metres a second, and radians a second with left positive."""

    forward: float
    yaw_rate: float


STOP = Command(0.0, 0.0)
FRESH_S = 0.45
"""How long after its frame's capture a command holds. The stop that follows is then out within 0.5 s."""


class Sight(NamedTuple):
    """The target in a picture."""

    box: Floats
    shown: float = 1.0
    """The share of its height that is in the box: less than 1 when its lower part is behind something."""


class Fix(NamedTuple):
    """Where the target is, from the camera."""

    bearing: float
    range_m: float
    depth_m: float
    """Along the optical axis."""
    cut: bool
    """Whether its box touches the frame's edge, so that it may be nearer than it looks."""


@dataclass(frozen=True, eq=False)
class Step:
    """`box` and `fix` are None unless the target is seen in this frame."""

    frame: int
    time_s: float
    state: State
    command: Command
    box: Floats | None = None
    fix: Fix | None = None
    halted: bool = False
    """Whether this is a stop that stands in for the frame's own answer, which is too old or was the last."""

    def halt(self) -> "Step":
        return Step(self.frame, self.time_s, "hidden" if self.fix else self.state, STOP, halted=True)

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "frame": self.frame,
            "time": round(self.time_s, 4),
            "state": self.state,
            "box": None if self.box is None else self.box.astype(float).round(2).tolist(),
            "range": round(self.fix.range_m, 3) if self.fix else None,
            "bearing": round(self.fix.bearing, 4) if self.fix else None,
            "command": self.command._asdict(),
            "halted": self.halted,
        }
