"""Seeded scenes: a street, a square or a park, furnished where one camera looks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.pictures import Size
from foveal.sim import props
from foveal.sim.frames import Frame, develop, visible
from foveal.sim.people import TARGET_OUTFIT, Person
from foveal.sim.tracing import Hits, trace
from foveal.sim.wardrobe import random_stranger
from foveal.sim.world import Daylight, Ground, Material, Pattern, Thing, World

_DEFAULT_SIZE = Size(448, 336)
_TARGET_SHARE = 0.85

# A whole person covers about 0.15 of their height squared. One who shows less than these is a sliver.
_LEAST_AREA, _LEAST_HEIGHT = 0.09, 0.55

_LAWNS = (
    Material((84, 130, 56), Pattern.GRASS, (128, 152, 70), 5.0),
    Material((66, 116, 58), Pattern.GRASS, (100, 142, 64), 5.0),
    Material((126, 138, 68), Pattern.GRASS, (172, 158, 96), 5.0),
)
_PAVINGS = (
    Material((184, 180, 172), Pattern.PAVING, (128, 124, 118), 3.0),
    Material((202, 184, 152), Pattern.PAVING, (146, 130, 106), 3.6),
    Material((172, 124, 104), Pattern.PAVING, (126, 104, 92), 2.0),
)
_GRAVEL = Material((198, 178, 140), Pattern.GRIT, (160, 138, 106), 4.0)
_ASPHALT = Material((104, 104, 108), Pattern.GRIT, (80, 80, 86), 4.0)
_CENTRE_LINE = Material(_ASPHALT.colour, Pattern.DASHES, (232, 230, 220), 4.0)
_KERB = Material((206, 204, 198), Pattern.GRIT, (170, 168, 164), 2.0)

_NOON = Daylight()
_EVENING = Daylight(
    sunlight=(0.84, 0.64, 0.36),
    skylight=(0.7, 0.69, 0.76),
    zenith=(84, 112, 180),
    horizon=(250, 204, 158),
    cloud=(255, 214, 190),
)
_OVERCAST = Daylight(
    sunlight=(0.2, 0.2, 0.19),
    skylight=(0.76, 0.78, 0.82),
    zenith=(140, 154, 176),
    horizon=(208, 214, 220),
    cloud=(218, 221, 226),
    visibility_m=150,
)


def random_frame(seed: int, size: Size = _DEFAULT_SIZE) -> Frame:
    """The labelled frame of one scene. A person who would show only as a sliver is taken out of the world."""
    world, camera = random_scene(seed, size)
    while slivers := _slivers(world, camera, hits := trace(world.things, camera)):
        world = replace(
            world, things=tuple(t for index, t in enumerate(world.things) if index not in slivers)
        )
    return develop(world, camera, hits)


def random_scene(seed: int, size: Size = _DEFAULT_SIZE) -> tuple[World, Camera]:
    """A world and the camera that it is furnished for."""
    rng = Random(str(seed))  # as an integer, a seed would give the same scene as its negative
    ground, setback_m = _ground(rng)
    camera = _camera(rng, size)
    site = _Site(rng, camera, setback_m)
    things = (*_crowd(rng, site), *_clutter(rng, site, ground), *_skyline(rng, site))
    return World(ground, things, _daylight(rng)), camera


@dataclass
class _Site:
    """Hands out free spots in view. Buildings start `setback_m` to each side of the x axis."""

    rng: Random
    camera: Camera
    setback_m: float
    taken: list[tuple[tuple[float, float], float]] = field(default_factory=list)

    @property
    def half_view(self) -> float:
        return math.atan(self.camera.intrinsics.size.width / 2 / self.camera.intrinsics.focal_px)

    def towards(self, bearing: float, range_m: float) -> tuple[float, float]:
        (x, y, _), angle = self.camera.pose.position_m, self.camera.pose.yaw + bearing
        return x + range_m * math.cos(angle), y + range_m * math.sin(angle)

    def claim(
        self, radius_m: float, near_m: float, far_m: float, aside_m: tuple[float, float] = (0, math.inf)
    ) -> tuple[float, float] | None:
        """A spot at a range between two, `aside_m` from the x axis. None if a few tries find none free."""
        for _ in range(12):
            range_m = near_m * (far_m / near_m) ** self.rng.random()
            spot = self.towards(
                self.rng.uniform(-1, 1) * (self.half_view + (radius_m - 0.7) / range_m), range_m
            )
            crowded = any(math.dist(spot, other) < radius_m + room for other, room in self.taken)
            if aside_m[0] <= abs(spot[1]) <= min(aside_m[1], self.setback_m - radius_m) and not crowded:
                self.taken.append((spot, radius_m))
                return spot
        return None


def _camera(rng: Random, size: Size) -> Camera:
    """From the height of a small robot to that of a low drone, looking mostly along the way."""
    height_m = rng.triangular(1.0, 3.6, 1.5)
    yaw = rng.choice((0, math.pi)) + rng.gauss(0, 0.6)
    pitch = math.atan((height_m - 1.1) / 8) + rng.uniform(-0.04, 0.06)
    pose = Pose((rng.uniform(-50, 50), rng.uniform(-4, 4), height_m), yaw, pitch, rng.gauss(0, 0.015))
    return Camera(Intrinsics(size, math.hypot(*size) * rng.uniform(0.66, 0.82)), pose)


def _ground(rng: Random) -> tuple[Ground, float]:
    """The ground, and how far from its middle the buildings stand."""
    lawn, paving = rng.choice(_LAWNS), rng.choice(_PAVINGS)
    path_m, square_m = rng.uniform(1.2, 2.4), rng.uniform(6, 9)
    street = Ground((_CENTRE_LINE, _ASPHALT, _KERB, paving, lawn), (0.07, 3.2, 3.45, 6.2))
    square = Ground((rng.choice((paving, paving, _GRAVEL)), _KERB, lawn), (square_m, square_m + 0.3))
    park = Ground((rng.choice((paving, _GRAVEL)), _KERB, lawn), (path_m, path_m + 0.12))
    return rng.choice(
        ((street, rng.uniform(12, 17)), (square, rng.uniform(14, 22)), (park, rng.uniform(24, 40)))
    )


def _daylight(rng: Random) -> Daylight:
    light, elevation, cover = rng.choices(
        (
            (_NOON, (0.6, 1.15), (0.05, 0.5)),
            (_EVENING, (0.35, 0.55), (0.1, 0.5)),
            (_OVERCAST, (0.7, 1.2), (0.4, 0.7)),
        ),
        weights=(6, 2.5, 1.5),
    )[0]
    return replace(
        light,
        sun_azimuth=rng.uniform(0, math.tau),
        sun_elevation=rng.uniform(*elevation),
        cloud_cover=rng.uniform(*cover),
    )


def _crowd(rng: Random, site: _Site) -> Iterator[Thing]:
    people = [Person(TARGET_OUTFIT)] * (rng.random() < _TARGET_SHARE)
    people += [random_stranger(rng) for _ in range(rng.randint(2, 6))]
    near_m = 2.2 + 0.7 * site.camera.pose.position_m[2]
    for index, person in enumerate(people):
        if spot := site.claim(0.45, near_m + 0.5 * index, 13 + 2 * index):
            stride = 0 if rng.random() < 0.15 else rng.uniform(0.7, 1.15)
            heading, phase = rng.uniform(0, math.tau), rng.uniform(0, math.tau)
            yield replace(person, position_m=spot, heading=heading, phase=phase, stride=stride).thing()


def _clutter(rng: Random, site: _Site, ground: Ground) -> Iterator[Thing]:
    is_street = _ASPHALT in ground.materials
    off_road, lawn = (3.9 if is_street else 1.2, math.inf), (ground.edges_m[-1] + 0.7, math.inf)
    kinds = (
        # prop, most, radius, nearest, farthest, distance from the middle of the way
        (props.car, 2 if is_street else 0, 2.1, 9, 35, (1.4, 2.2)),
        (props.tree, 6, 1.3, 11, 55, lawn),
        (props.conifer, 3, 1.5, 13, 55, lawn),
        (props.bush, 5, 0.9, 6, 30, lawn),
        (props.lamp, 2, 0.3, 7, 30, (off_road[0], lawn[0])),
        (props.bench, 1, 0.9, 6, 20, off_road),
        (props.crates, 3, 0.7, 5, 20, off_road),
        (props.barrel, 2, 0.35, 5, 20, off_road),
        (props.post, 2, 0.2, 5, 20, off_road),
    )
    for prop, most, radius_m, near_m, far_m, aside_m in kinds:
        for _ in range(rng.randint(most // 2, most)):
            if spot := site.claim(radius_m, near_m, far_m, aside_m):
                if prop is props.car:
                    heading = math.pi * (spot[1] > 0)
                else:
                    heading = math.copysign(math.pi / 2, -spot[1]) + rng.gauss(0, 0.3)
                yield Thing(prop(rng), spot, heading)


def _skyline(rng: Random, site: _Site) -> Iterator[Thing]:
    """A row of buildings on each side of the way, and hills beyond."""
    (eye_x, eye_y, _), yaw = site.camera.pose.position_m, site.camera.pose.yaw
    for y in (site.setback_m + props.STOREY_M, -site.setback_m - props.STOREY_M):
        x = eye_x - 75
        while x < eye_x + 75:
            bays = rng.randint(2, 5)
            half_m = bays * props.STOREY_M / 2
            bearing = math.remainder(math.atan2(y - eye_y, x + half_m - eye_x) - yaw, math.tau)
            if abs(bearing) < site.half_view + 0.35:
                yield Thing(props.building(rng, bays), (x + half_m, y))
            x += 2 * half_m + rng.choice((0.6, 2, 5, 9))
    for bearing in (-0.7, 0, 0.7):
        yield Thing(props.hill(rng), site.towards(bearing * site.half_view, rng.uniform(190, 260)))


def _slivers(world: World, camera: Camera, hits: Hits) -> set[int]:
    """The people who show too little to be recognised, as indices in `world.things`."""
    objects, things = visible(world, hits)
    slivers = set()
    for index, (_, top, _, bottom), area in zip(things, objects.boxes, objects.areas, strict=True):
        thing = world.things[index]
        stature_m = max(solid.centre_m[2] + solid.half_m[2] for solid in thing.solids)
        (head, feet), _ = camera.project([(*thing.position_m, stature_m), (*thing.position_m, 0)])
        whole = feet[1] - head[1]
        if not (area >= _LEAST_AREA * whole**2 and bottom - top >= _LEAST_HEIGHT * whole):
            slivers.add(index)
    return slivers
