import doctest
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveal.core import camera as camera_module
from foveal.core.camera import Camera, Intrinsics, Pose, rotation
from foveal.core.pictures import Size

LENS = Intrinsics(Size(640, 480), focal_px=500)
angles = st.floats(-math.pi, math.pi)
points = st.tuples(*[st.floats(-50, 50)] * 3)
cameras = st.builds(
    Camera,
    st.builds(Intrinsics, st.builds(Size, st.integers(1, 4000), st.integers(1, 4000)), st.floats(50, 5000)),
    st.builds(Pose, points, angles, angles, angles),
)


def test_the_documented_example_runs():
    assert doctest.testmod(camera_module) == (0, 2)


def test_left_and_up_in_the_world_are_left_and_up_in_the_picture():
    pixels, depth_m = Camera(LENS).project([(10, 0, 0), (10, 2, 0), (5, 0, 1)])
    np.testing.assert_allclose(pixels, [(320, 240), (220, 240), (320, 140)])
    np.testing.assert_allclose(depth_m, [10, 10, 5])


@pytest.mark.parametrize(
    ("pose", "ahead"), [(Pose(yaw=math.pi / 2), (0, 3, 0)), (Pose(pitch=math.pi / 2), (0, 0, -3))]
)
def test_positive_yaw_turns_left_and_positive_pitch_looks_down(pose, ahead):
    np.testing.assert_allclose(Camera(LENS, pose).unproject((320, 240), 3), ahead, atol=1e-12)


def test_a_point_that_is_not_in_front_has_no_pixel():
    pixels, depth_m = Camera(LENS).project([(-4, 1, 1), (0, 1, 1)])
    assert np.isnan(pixels).all()
    np.testing.assert_allclose(depth_m, [-4, 0])


def test_the_field_of_view_spans_the_width():
    assert Intrinsics.from_field_of_view(Size(256, 100), math.pi / 3).focal_px == pytest.approx(128 * 3**0.5)


@given(angles, angles, angles)
def test_rotation_agrees_with_opencv(yaw, pitch, roll):
    about_x, about_y, about_z = (cv2.Rodrigues(vector)[0] for vector in np.diag([roll, pitch, yaw]))
    np.testing.assert_allclose(rotation(yaw, pitch, roll), about_z @ about_y @ about_x, atol=1e-12)


@given(cameras, st.tuples(*[st.floats(-100, 4100)] * 2), st.floats(0.1, 500))
def test_a_pixel_and_its_depth_survive_a_round_trip(camera, pixel, depth_m):
    found, found_m = camera.project(camera.unproject(pixel, depth_m))
    np.testing.assert_allclose(found, pixel, atol=1e-5)
    assert found_m == pytest.approx(depth_m)
