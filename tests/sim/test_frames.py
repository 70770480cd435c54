import math
from dataclasses import replace

import numpy as np
import pytest

from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.pictures import Size
from foveal.sim import render
from foveal.sim.people import TARGET_OUTFIT, Person
from foveal.sim.world import Daylight, Ground, Material, Shape, Solid, Thing, World

GREY = Material((150, 150, 150))
GROUND = Ground((GREY,))
CAMERA = Camera(Intrinsics(Size(200, 200), focal_px=200), Pose((0, 0, 1)))


def board(x, y, label):
    """2 m square, with its face at `x`."""
    return Thing((Solid(Shape.BOX, (0.1, 0, 1), (0.1, 1, 1), GREY),), (x, y), label=label)


def test_an_empty_world_has_no_objects():
    frame = render(World(GROUND), CAMERA)
    assert frame.objects.boxes.shape == (0, 4)
    assert frame.objects.labels.dtype.kind == "U"
    assert not frame.mask.any()
    assert (frame.instances == -1).all()


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_thing_hides_the_farther_in_any_order(order):
    things = (board(5, 0, "person"), board(10, 2, "target"), board(20, 0, "person"))[::order]
    frame = render(World(GROUND, things), CAMERA)
    assert frame.objects.labels.tolist()[::order] == ["person", "target"]
    assert frame.objects.boxes.tolist()[::order] == [[60, 60, 140, 140], [40, 80, 60, 120]]
    assert frame.mask[100, [30, 50, 70]].tolist() == [0, 2, 1]
    np.testing.assert_allclose(frame.depth_m[100, [50, 70]], [10, 5], rtol=1e-6)


def test_a_shadow_falls_away_from_the_sun_as_far_as_its_elevation_says():
    light = Daylight(sun_azimuth=0, sun_elevation=math.atan(2 / 3))
    camera = Camera(CAMERA.intrinsics, Pose((0, 0, 3), pitch=0.5))
    picture = render(World(GROUND, (board(8, 0, None),), light), camera).picture
    pixels, _ = camera.project([(5.3, 0, 0), (4.7, 0, 0), (6, 1.3, 0)])
    shaded, beyond, beside = (float(picture[int(v), int(u), 0]) for u, v in pixels)
    assert shaded == pytest.approx(150 * light.skylight[0], rel=0.08)
    lit = 150 * (light.skylight[0] + light.sunlight[0] * math.sin(light.sun_elevation))
    assert [beyond, beside] == pytest.approx([lit, lit], rel=0.08)


@pytest.mark.parametrize("phase", np.linspace(0, math.tau, 7))
def test_a_person_is_as_tall_as_stated_and_walks_on_the_ground(phase):
    person = Person(
        replace(TARGET_OUTFIT, cap=None), height_m=1.6, position_m=(40, 0), heading=1, phase=phase
    )
    camera = Camera(Intrinsics(Size(200, 200), focal_px=4000), Pose((0, 0, 1)))  # 1 cm a pixel
    for stride, dip_px in ((0, 0), (1, 10)):
        ((_, top, _, bottom),) = render(
            World(GROUND, (replace(person, stride=stride).thing(),)), camera
        ).objects.boxes
        assert 38 <= top <= 42 + dip_px
        assert bottom >= 198
