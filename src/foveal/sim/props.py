"""Scenery. Each function gives the solids of one prop, with its size and colours drawn at random."""

import math
from random import Random
from typing import TypeAlias

from foveal.sim.people import TARGET_OUTFIT
from foveal.sim.world import Colour, Material, Pattern, Shape, Solid

Solids: TypeAlias = tuple[Solid, ...]

STOREY_M = 3.0

_WALLS = ((176, 98, 76), (226, 208, 176), (204, 200, 194), (222, 178, 116), (150, 166, 180), (236, 228, 214))
_ROOFS = ((150, 72, 54), (82, 84, 96), (112, 80, 64))
_GREENS = ((58, 108, 44), (78, 124, 46), (44, 92, 56), (102, 132, 48))
_AUTUMN = ((190, 112, 36), (196, 158, 48), (160, 66, 40))
# The target's colours are among the paints, so that a patch of colour is not enough to find it.
_PAINTS = (
    *(piece.colour for piece in (TARGET_OUTFIT.top, TARGET_OUTFIT.trousers, TARGET_OUTFIT.cap) if piece),
    *((46, 112, 78), (226, 226, 222), (70, 74, 84), (226, 122, 40), (130, 160, 184)),
)
_IRON, _GLASS = Material((54, 58, 64)), Material((58, 80, 104))
_BARK = Material((104, 80, 58), Pattern.GRIT, (64, 48, 36), 1.5)


def building(rng: Random, bays: int) -> Solids:
    """A house or a block that is `bays` windows long in x and two deep in y."""
    storeys = rng.choice((1, 2, 2, 3, 3, 4, 5))
    length, height = bays * STOREY_M / 2, storeys * STOREY_M
    wall, roof = rng.choice(_WALLS), Material(rng.choice(_ROOFS), Pattern.PAVING, (50, 40, 40), 2.0)
    facade = Material(wall, Pattern.WINDOWS, _GLASS.colour, STOREY_M)
    door = Material(_scaled(rng.choice(_PAINTS), 0.6))
    ridge = (STOREY_M + 0.2) / math.sqrt(2)
    pitched = storeys > 1 and rng.random() < 0.5
    return (
        Solid(Shape.BOX, (0, 0, height / 2), (length, STOREY_M, height / 2), facade),
        Solid(Shape.BOX, (STOREY_M / 2 - length, 0, 1.25), (0.75, STOREY_M + 0.05, 1.25), door),
        Solid(
            Shape.BOX, (0, 0, height), (length + 0.25, STOREY_M + 0.25, 0.15), Material(_scaled(wall, 0.8))
        ),
        *[Solid(Shape.BOX, (0, 0, height), (length - 0.02, ridge, ridge), roof, roll=math.pi / 4)] * pitched,
    )


def hill(rng: Random) -> Solids:
    radius, height = rng.uniform(50, 90), rng.uniform(5, 13)
    woods = Material(rng.choice(_GREENS), Pattern.GRASS, (40, 72, 48), 70)
    return (Solid(Shape.DOME, (0, 0, height - 2), (radius, radius, height), woods),)


def tree(rng: Random) -> Solids:
    radius, trunk = rng.uniform(1.2, 2.0), rng.uniform(2.2, 3.0)
    leaves = _leaves(rng.choice(_AUTUMN if rng.random() < 0.15 else _GREENS), 3.0)
    stem = Solid(Shape.TAPER, (0, 0, trunk * 0.7), (0.19, 0.19, trunk * 0.7), _BARK, pitch=math.pi)
    return (stem, *_clump(rng, 6, radius, trunk + radius * 0.7, leaves))


def conifer(rng: Random) -> Solids:
    radius, leaves = rng.uniform(1.0, 1.5), _leaves((36, 82, 54), 2.0)
    tiers = (
        Solid(Shape.SPIRE, (0, 0, 1 + radius * z), (radius * width, radius * width, radius * 0.8), leaves)
        for z, width in ((0.8, 1.0), (1.6, 0.78), (2.4, 0.55), (3.1, 0.3))
    )
    return (Solid(Shape.CYLINDER, (0, 0, 0.6), (0.13, 0.13, 0.6), _BARK), *tiers)


def bush(rng: Random) -> Solids:
    radius = rng.uniform(0.45, 0.8)
    return _clump(rng, 4, radius, radius * 0.55, _leaves(rng.choice(_GREENS), 1.4))


def crates(rng: Random) -> Solids:
    """One crate, sometimes with a smaller one on top."""
    solids, floor, half = [], 0.0, rng.uniform(0.3, 0.48)
    for _ in range(rng.randint(1, 2)):
        colour = rng.choice(_PAINTS) if rng.random() < 0.35 else (196, 152, 98)
        boards = Material(colour, Pattern.CRATE, _scaled(colour, 0.7), 2 * half)
        solids.append(Solid(Shape.BOX, (0, 0, floor + half), (half, half, half), boards))
        floor, half = floor + 2 * half, half * 0.7
    return tuple(solids)


def barrel(rng: Random) -> Solids:
    colour = rng.choice(_PAINTS)
    hoop = Material(_scaled(colour, 0.55))
    hoops = (Solid(Shape.CYLINDER, (0, 0, z), (0.305, 0.305, 0.018), hoop) for z in (0.3, 0.6, 0.9))
    return (Solid(Shape.CYLINDER, (0, 0, 0.45), (0.29, 0.29, 0.45), Material(colour)), *hoops)


def post(rng: Random) -> Solids:
    """A bollard, or a pillar as tall as a person."""
    half, radius = rng.choice(((0.45, 0.08), (0.75, 0.16)))
    paint = Material(rng.choice(_PAINTS), rng.choice((Pattern.PLAIN, Pattern.STRIPES)), (236, 236, 230), 0.5)
    return (
        Solid(Shape.CYLINDER, (0, 0, half), (radius, radius, half), paint),
        Solid(Shape.BALL, (0, 0, 2 * half), (radius * 1.15,) * 3, Material(rng.choice(_PAINTS))),
    )


def column(rng: Random) -> Solids:
    """A pillar for posters, wide and tall enough to hide a person whole."""
    radius, half = rng.uniform(0.35, 0.5), rng.uniform(1.2, 1.4)
    posters = Material(rng.choice(_WALLS), Pattern.CHECKS, rng.choice(_PAINTS), 1.1)
    return (
        Solid(Shape.CYLINDER, (0, 0, half), (radius, radius, half), posters),
        Solid(Shape.DOME, (0, 0, 2 * half + 0.15), (radius * 1.2, radius * 1.2, 0.15), _IRON),
    )


def lamp(rng: Random) -> Solids:
    height = rng.uniform(3.2, 4.2)
    return (
        Solid(Shape.CYLINDER, (0, 0, height / 2), (0.05, 0.05, height / 2), _IRON),
        Solid(Shape.SPIRE, (0, 0, 0.45), (0.12, 0.12, 0.45), _IRON),
        Solid(Shape.TAPER, (0, 0, height + 0.18), (0.17, 0.17, 0.18), Material((255, 246, 208))),
        Solid(Shape.DOME, (0, 0, height + 0.42), (0.23, 0.23, 0.07), _IRON),
    )


def bench(rng: Random) -> Solids:
    colour = rng.choice(((150, 102, 60), (58, 104, 76)))
    slats = Material(colour, Pattern.STRIPES, _scaled(colour, 0.7), 0.14)
    return (
        Solid(Shape.BOX, (0, 0, 0.44), (0.23, 0.8, 0.025), slats),
        Solid(Shape.BOX, (-0.26, 0, 0.68), (0.02, 0.8, 0.2), slats, pitch=-0.15),
        *(Solid(Shape.BOX, (-0.02, y, 0.21), (0.21, 0.025, 0.21), _IRON) for y in (0.68, -0.68)),
    )


def car(rng: Random) -> Solids:
    paint, tyre, quarter = Material(rng.choice(_PAINTS)), Material((32, 32, 34)), math.pi / 2
    wheels = (
        Solid(Shape.CYLINDER, (x, y, 0.32), half_m, material, roll=quarter)
        for x in (1.2, -1.2)
        for y in (0.74, -0.74)
        for half_m, material in (((0.32, 0.32, 0.12), tyre), ((0.18, 0.18, 0.13), Material((190, 192, 196))))
    )
    lights = (
        Solid(Shape.BOX, (0.01, y, 0.68), (1.93, 0.15, 0.06), Material((250, 236, 190)))
        for y in (0.58, -0.58)
    )
    return (
        Solid(Shape.BOX, (0, 0, 0.54), (1.9, 0.82, 0.28), paint),
        Solid(Shape.CYLINDER, (0, 0, 0.81), (1.9, 0.16, 0.815), paint, roll=quarter),
        Solid(Shape.CYLINDER, (-0.25, 0, 0.82), (1.3, 0.6, 0.72), _GLASS, roll=quarter),
        Solid(Shape.CYLINDER, (-0.3, 0, 1.36), (0.72, 0.08, 0.74), paint, roll=quarter),
        Solid(Shape.BOX, (-0.3, 0, 1.1), (0.06, 0.74, 0.28), paint),
        *wheels,
        *lights,
    )


def _clump(rng: Random, count: int, radius_m: float, height_m: float, leaves: Material) -> Solids:
    """A ball of foliage with smaller ones around it."""
    balls = [Solid(Shape.BALL, (0, 0, height_m), (radius_m * 0.75, radius_m * 0.75, radius_m * 0.85), leaves)]
    for index in range(1, count):
        angle, size = math.tau * index / (count - 1), radius_m * rng.uniform(0.42, 0.62)
        x, y = 0.6 * radius_m * math.cos(angle), 0.6 * radius_m * math.sin(angle)
        z = height_m + radius_m * rng.uniform(-0.35, 0.3)
        balls.append(Solid(Shape.BALL, (x, y, z), (size, size, size * 0.85), leaves))
    return tuple(balls)


def _leaves(colour: Colour, period_m: float) -> Material:
    red, green, blue = colour
    return Material(colour, Pattern.LEAVES, (red * 1.25 + 14, green * 1.25 + 10, blue * 1.15), period_m)


def _scaled(colour: Colour, factor: float) -> Colour:
    red, green, blue = colour
    return red * factor, green * factor, blue * factor
