import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.pictures import Size
from foveal.render.formats import read_mesh
from foveal.render.mesh import Mesh
from foveal.render.raster import rasterise
from foveal.render.settings import ViewSettings
from foveal.render.views import cameras
from tests.shapes import box

SEEDS = st.integers(0, 2**32)
AHEAD = Camera(Intrinsics(Size(64, 48), focal_px=64), Pose((-4, 0, 0)))


def rays(camera):
    """The step along each pixel's ray that goes 1 m deeper: (H, W, 3)."""
    centres = np.stack(np.meshgrid(*map(np.arange, camera.intrinsics.size)), axis=-1) + 0.5
    return camera.unproject(centres, 1) - camera.pose.position_m


def cast(mesh, camera):
    """Every ray against every triangle in space, by Cramer's rule."""
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    steps, back = rays(camera), camera.pose.position_m - a
    normals = np.cross(b - a, c - a)
    with np.errstate(all="ignore"):
        along = steps @ normals.T
        u, v = steps @ np.cross(back, c - a).T / along, steps @ np.cross(b - a, back).T / along
        depths = -(back * normals).sum(axis=1) / along
        nearest = np.where((u >= 0) & (v >= 0) & (u + v <= 1), depths, np.inf).min(axis=-1)
    return np.where(np.isfinite(nearest), nearest, 0)


def test_a_steep_plane_is_perspective_correct():
    corners = [(0.9 * y - 0.2 * z, y, z) for y, z in ((-3, -4), (9, -9), (9, 9), (-3, 4))]
    found = rasterise(Mesh.of(corners, [(0, 1, 2), (0, 2, 3)]), AHEAD)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, 4 / (rays(AHEAD) @ (1, -0.9, 0.2)), rtol=1e-5)


def test_a_sphere():
    ball = trimesh.creation.icosphere(5)
    found, squares = rasterise(Mesh.of(ball.vertices, ball.faces), AHEAD), np.square(rays(AHEAD)).sum(axis=-1)
    reach = 16 - 15 * squares
    assert found[reach > 0.01].all()
    assert not found[reach < 0].any()
    inside = reach > 0.1
    np.testing.assert_allclose(found[inside], (4 - np.sqrt(reach[inside])) / squares[inside], atol=1e-3)


def test_a_cube_face_on_is_flat_and_covers_just_its_pixels():
    expected = np.zeros((48, 64))
    expected[24 - 8 : 24 + 8, 32 - 16 : 32 + 16] = 2
    np.testing.assert_allclose(rasterise(box((2, 0.5, 0.25)), AHEAD), expected, rtol=1e-6)


def test_a_cube_from_any_side_matches_its_slabs():
    for camera in cameras(ViewSettings(size=48, jitter=60)):
        planes = (np.array([-0.25, 0.25])[:, None, None, None] - camera.pose.position_m) / rays(camera)
        enters, leaves = planes.min(axis=0).max(axis=-1), planes.max(axis=0).min(axis=-1)
        np.testing.assert_allclose(rasterise(box(0.25), camera), enters * (enters < leaves), atol=1e-5)


@given(SEEDS)
def test_any_triangles_match_a_ray_caster_in_any_order_and_winding(seed):
    random = np.random.default_rng(seed)
    soup = Mesh.of(random.uniform(-0.8, 0.8, (20, 3)), random.integers(0, 20, (12, 3)))  # some have no area
    camera = next(cameras(ViewSettings(size=32, jitter=180, seed=seed)))
    found = rasterise(soup, camera)
    np.testing.assert_allclose(found, cast(soup, camera), atol=2e-5)
    assert np.array_equal(found, rasterise(Mesh(soup.vertices, soup.faces[::-1, ::-1]), camera))


@given(SEEDS, st.sampled_from([0, 1e-13, 0.04]))
def test_no_pixel_falls_between_triangles_even_with_corners_on_its_centre(seed, shake):
    random = np.random.default_rng(seed)
    pixels = np.stack(np.meshgrid(*[np.arange(-2, 70, 2)] * 2), axis=-1) + 0.5
    pixels += random.normal(0, shake, pixels.shape)
    grid = np.arange(36 * 36).reshape(36, 36)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    sheet = Mesh.of(
        AHEAD.unproject(pixels, random.uniform(2, 3, grid.shape)), np.stack([a, b, c, a, c, d], -1)
    )
    found = rasterise(sheet, AHEAD)
    assert 1.999 < found.min() < found.max() < 3.001


def test_a_mesh_behind_the_camera_is_refused():
    with pytest.raises(ValueError, match="not in front"):
        rasterise(box(5), AHEAD)


def test_real_furniture_matches_a_ray_caster(shared_data):
    mesh = read_mesh(shared_data / "modelnet10_sample/sofa/test/sofa_0686.off").placed()
    for camera in cameras(ViewSettings(size=48, views=3, jitter=10)):
        np.testing.assert_allclose(rasterise(mesh, camera), cast(mesh, camera), atol=2e-5)
