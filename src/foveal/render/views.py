"""Cameras around a mesh, and what they see."""

import hashlib
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.depth import Depth
from foveal.core.errors import FovealError
from foveal.core.extras import require_extra
from foveal.core.pictures import Size
from foveal.render.formats import read_mesh
from foveal.render.layouts import Source, find_meshes
from foveal.render.mesh import Mesh, UnusableMesh
from foveal.render.sensor import Sensor
from foveal.render.settings import ViewSettings

DISTANCE_M = 1.5
FIELD_OF_VIEW_RAD = math.radians(40)  # a placed mesh fills at most 39 degrees
_JITTER, _SENSOR = range(2)


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    depth_m: Depth


def render_views(mesh: str | Path, **options: Any) -> list[View]:
    """Depth pictures of one mesh file, in memory. `options` are the fields of `ViewSettings`."""
    settings = ViewSettings(**options)
    require_rendering_packages()
    if Path(mesh).is_dir():
        raise FovealError(mesh, "is a folder", "Give one mesh, or use render_meshes")
    return list(views_of(find_meshes(mesh)[0], settings))


def views_of(source: Source, settings: ViewSettings) -> Iterator[View]:
    """Read, place and photograph a mesh."""
    mesh = read_mesh(source.path).placed(settings.up or source.up)
    first = next(views := photograph(mesh, settings, source.name))
    if not any(view.depth_m.any() for view in chain([first], photograph(mesh, settings, source.name))):
        raise UnusableMesh(source.path, "shows in no view", "Give its faces some area, or raise --size")
    return chain([first], views)


def photograph(mesh: Mesh, settings: ViewSettings, name: str = "") -> Iterator[View]:
    """The views of a placed mesh. Their randomness depends only on the seed, `name` and their number."""
    from foveal.render.raster import rasterise

    for number, camera in enumerate(cameras(settings, name)):
        depth_m = rasterise(mesh, camera)
        if settings.sensor:
            depth_m = Sensor().read(depth_m, _random(settings.seed, name, number, _SENSOR))
        yield View(camera, depth_m)


def cameras(settings: ViewSettings, name: str = "") -> Iterator[Camera]:
    """Anticlockwise from the x axis, each looking at the origin."""
    for number in range(settings.views):
        around, above = 360 * number / settings.views, settings.elevation
        if settings.jitter:
            stray = _random(settings.seed, name, number, _JITTER).uniform(-1, 1, 2) * settings.jitter
            around, above = around + stray[0], above + stray[1]
        yield orbiting(settings.size, math.radians(around), math.radians(above))


def intrinsics(size_px: int) -> Intrinsics:
    return Intrinsics.from_field_of_view(Size(size_px, size_px), FIELD_OF_VIEW_RAD)


def require_rendering_packages() -> None:
    require_extra("render", ("numba", "trimesh"), "rendering")


@lru_cache(maxsize=360)
def orbiting(size_px: int, azimuth: float, elevation: float) -> Camera:
    """A camera that looks at the origin, from these angles in radians."""
    out_m, up_m = DISTANCE_M * math.cos(elevation), DISTANCE_M * math.sin(elevation)
    position_m = out_m * math.cos(azimuth), out_m * math.sin(azimuth), up_m
    return Camera(intrinsics(size_px), Pose(position_m, yaw=azimuth - math.pi, pitch=elevation))


def _random(seed: int, name: str, view: int, purpose: int) -> np.random.Generator:
    key = hashlib.sha256(os.fsencode(f"{seed} {view} {purpose} {name}")).digest()
    return np.random.default_rng(int.from_bytes(key))
