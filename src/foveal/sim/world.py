"""What a world holds: level ground at z = 0, things built of convex solids, and daylight."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple, TypeAlias

from foveal.core.camera import Vector

CLASSES = PERSON, TARGET = "person", "target"

Colour: TypeAlias = tuple[float, float, float]
"""Red, green and blue, from 0 to 255."""


class Pattern(IntEnum):
    PLAIN = 0
    GRASS = 1
    GRIT = 2
    PAVING = 3
    LEAVES = 4
    WINDOWS = 5
    CRATE = 6
    STRIPES = 7
    CHECKS = 8
    DASHES = 9


class Material(NamedTuple):
    """A colour, with a pattern in the `accent` colour that repeats every `period_m`."""

    colour: Colour
    pattern: Pattern = Pattern.PLAIN
    accent: Colour = (0, 0, 0)
    period_m: float = 1.0


class Shape(Enum):
    """A form that fills the cube from -1 to 1.

    All but the box are round about z: a value `(a, b, c)` gives the squared radius, a + b z - c z².
    """

    BOX = (0.0, 0.0, 0.0)
    BALL = (1.0, 0.0, 1.0)
    CYLINDER = (1.0, 0.0, 0.0)
    TAPER = (0.76, 0.24, 0.0)
    SPIRE = (0.5, -0.5, 0.0)
    DOME = (0.75, -0.5, 0.25)


class Solid(NamedTuple):
    """A shape that is stretched to `half_m`, turned, then moved to `centre_m` in its thing's frame."""

    shape: Shape
    centre_m: Vector
    half_m: Vector
    material: Material
    pitch: float = 0.0
    roll: float = 0.0


@dataclass(frozen=True)
class Thing:
    """Solids that stand together on the ground, facing `heading`. Scenery has no `label`."""

    solids: tuple[Solid, ...]
    position_m: tuple[float, float] = (0.0, 0.0)
    heading: float = 0.0
    label: str | None = None


@dataclass(frozen=True)
class Ground:
    """Strips that run along x, mirrored about y = 0. `edges_m` rise, and part each material from the next."""

    materials: tuple[Material, ...]
    edges_m: tuple[float, ...] = ()


@dataclass(frozen=True)
class Daylight:
    """The sun and the sky. `sunlight` and `skylight` multiply a surface's red, green and blue."""

    sun_azimuth: float = 2.4
    sun_elevation: float = 0.8
    sunlight: Vector = (0.62, 0.56, 0.44)
    skylight: Vector = (0.62, 0.66, 0.74)
    zenith: Colour = (66, 128, 212)
    horizon: Colour = (196, 218, 238)
    cloud: Colour = (252, 252, 252)
    cloud_cover: float = 0.35
    visibility_m: float = 320.0


@dataclass(frozen=True)
class World:
    ground: Ground
    things: tuple[Thing, ...] = ()
    daylight: Daylight = Daylight()
