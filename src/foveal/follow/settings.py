"""What to keep to while following."""

from dataclasses import dataclass, fields

from foveal.core.errors import FovealError, require_within

PERSON_HEIGHT_M = 1.7

_RANGES = {
    "distance_m": (0.1, 100),
    "nearest_m": (0, 100),
    "height_m": (0.01, 100),
    "field_of_view_deg": (1, 170),
    "speed_m_s": (0, 30),
    "reverse_m_s": (0, 30),
    "acceleration_m_s2": (0.01, 20),
    "turn_rad_s": (0, 6),
    "lost_s": (0, 600),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    distance_m: float = 4.0
    """The range to keep."""
    nearest_m: float | None = None
    """Never advance when nearer than this; otherwise half the distance."""
    height_m: float | None = None
    """The target's real height. Otherwise a class is as tall as a person, and a drawn box keeps its size."""
    field_of_view_deg: float = 60.0
    """The camera's, from left to right."""
    speed_m_s: float = 2.5
    """The most forward speed."""
    reverse_m_s: float = 1.0
    """The most backward speed. The camera doesn't look that way."""
    acceleration_m_s2: float = 3.0
    """How quickly the commanded speed may rise. It falls at once."""
    turn_rad_s: float = 1.2
    """The most turn rate."""
    lost_s: float = 3.0
    """How long the target may be hidden before it is lost."""

    def __post_init__(self) -> None:
        for field in fields(self):
            require_within(field.name, getattr(self, field.name), *_RANGES[field.name])
        if self.clearance_m >= self.distance_m:
            cause = f"found {self.nearest_m}, which is no less than the distance to keep, {self.distance_m}"
            raise FovealError("nearest_m", cause, "Give less, or a greater distance")

    @property
    def clearance_m(self) -> float:
        return self.distance_m / 2 if self.nearest_m is None else self.nearest_m
