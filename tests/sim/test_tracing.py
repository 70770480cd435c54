import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveal.core.camera import Camera, Intrinsics, Pose, rotation
from foveal.core.pictures import Size
from foveal.sim.tracing import trace
from foveal.sim.world import Material, Shape, Solid, Thing

GREY = Material((128, 128, 128))
LENS = Intrinsics(Size(160, 120), focal_px=140)
U, V = np.meshgrid(np.arange(160) + 0.5 - 80, np.arange(120) + 0.5 - 60)


@given(st.floats(0.2, 20), st.floats(-0.3, 1.2), st.floats(-3, 3))
def test_ground_depth_has_its_closed_form_and_sky_is_zero(height_m, pitch, yaw):
    depth_m = trace((), Camera(LENS, Pose((3, -2, height_m), yaw, pitch))).depth_m
    descent = np.sin(pitch) + np.cos(pitch) * V / 140
    below = descent > 0.005
    assert depth_m.dtype == np.float32
    np.testing.assert_allclose(depth_m[below], height_m / descent[below], rtol=1e-4)
    assert not depth_m[descent <= 0].any()


@pytest.mark.parametrize(("range_m", "radius_m"), [(2, 1.5), (5, 1), (60, 0.9)])
def test_a_sphere_has_its_closed_form_outline_and_depth(range_m, radius_m):
    ball = Thing((Solid(Shape.BALL, (0, 0, 3), (radius_m,) * 3, GREY),), (range_m, 0))
    hits = trace((ball,), Camera(LENS, Pose((0, 0, 3))))
    slope = np.hypot(U, V) / 140
    inside = slope < np.tan(np.arcsin(radius_m / range_m))
    np.testing.assert_array_equal(hits.rows == 0, inside)
    stretch = 1 + slope[inside] ** 2
    expected = (range_m - np.sqrt(range_m**2 - stretch * (range_m**2 - radius_m**2))) / stretch
    np.testing.assert_allclose(hits.depth_m[inside], expected, rtol=1e-5)


def test_a_wall_that_reaches_behind_the_camera_is_drawn():
    wall = Thing((Solid(Shape.BOX, (0, 3, 50), (500, 1, 50), GREY),))
    hits = trace((wall,), Camera(LENS, Pose((0, 0, 1))))
    upper_left = (U < -1) & (V < 0)
    np.testing.assert_allclose(hits.depth_m[upper_left], 2 * 140 / -U[upper_left], rtol=1e-5)
    assert (hits.rows[U > 0] == -1).all()


def test_a_camera_inside_a_pipe_s_radius_sees_its_end():
    pipe = Thing((Solid(Shape.CYLINDER, (6, 0, 3), (1, 1, 2), GREY, pitch=np.pi / 2),))
    hits = trace((pipe,), Camera(LENS, Pose((0, 0, 3))))
    np.testing.assert_array_equal(hits.rows == 0, np.hypot(U, V) < 140 / 4)
    np.testing.assert_allclose(hits.depth_m[hits.rows == 0], 4, rtol=1e-6)


@pytest.mark.parametrize("shape", Shape)
@pytest.mark.parametrize("seed", range(6))
def test_every_shape_at_any_attitude_agrees_with_marching_along_the_rays(shape, seed):
    rng = np.random.default_rng(seed)
    half_m, (heading, pitch, roll) = rng.uniform(0.4, 1.1, 3), rng.uniform(-np.pi, np.pi, 3)
    thing = Thing((Solid(shape, (0, 0, 9), tuple(half_m), GREY, pitch, roll),), (4, 0.5), heading)
    camera = Camera(Intrinsics(Size(32, 24), 28), Pose((0, 0, 9), *rng.uniform(-0.2, 0.2, 3)))
    steps_m = np.arange(2, 6, 0.01)
    pixels = np.stack(np.meshgrid(np.arange(32), np.arange(24)), axis=-1)[:, :, None] + 0.5
    unit = (camera.unproject(pixels, steps_m) - (4, 0.5, 9)) @ rotation(heading, pitch, roll) / half_m
    (x, y, z), (a, b, c) = np.moveaxis(unit, -1, 0), shape.value
    within = (np.abs(unit) <= 1).all(-1) & ((shape is Shape.BOX) | (x**2 + y**2 <= a + b * z - c * z**2))

    hits, marched = trace((thing,), camera), within.any(-1)
    np.testing.assert_allclose(
        hits.depth_m[marched], steps_m[within.argmax(-1)][marched] - 0.005, atol=0.0051
    )
    assert 0 <= (hits.rows == 0).sum() - marched.sum() <= 2  # a step can jump over a corner
