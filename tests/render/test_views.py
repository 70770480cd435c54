import numpy as np
import pytest
import trimesh

import foveal
from foveal.core import extras
from foveal.render.mesh import Mesh
from foveal.render.settings import ViewSettings
from foveal.render.views import cameras, photograph
from tests.shapes import box, write_mesh

WEDGE = Mesh.of([(0, 0, 0), (3, 0, 0), (0, 1, 0), (0, 0, 2)], [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)])


def depths(path, **options):
    return np.array([view.depth_m for view in foveal.render_views(path, size=32, **options)])


def test_cameras_stand_evenly_around_and_look_at_the_middle():
    ring = list(cameras(ViewSettings(views=4, elevation=30)))
    out_m = 1.5 * np.sqrt(0.75)
    expected = [(out_m, 0, 0.75), (0, out_m, 0.75), (-out_m, 0, 0.75), (0, -out_m, 0.75)]
    np.testing.assert_allclose([camera.pose.position_m for camera in ring], expected, atol=1e-9)
    for camera in ring:
        (middle, above), _ = camera.project([(0, 0, 0), (0, 0, 0.1)])
        assert middle == pytest.approx([112, 112])
        assert above[1] < 112


def test_jitter_is_bounded_and_belongs_to_the_seed_and_the_object():
    def pitches(name, seed):
        return [camera.pose.pitch for camera in cameras(ViewSettings(views=50, jitter=5, seed=seed), name)]

    assert pitches("a", 0) == pitches("a", 0)
    assert pitches("b", 0) != pitches("a", 0) != pitches("a", 1)
    assert 25 <= np.degrees(min(pitches("a", 0))) < 26 < 34 < np.degrees(max(pitches("a", 0))) <= 35


def test_the_fullest_mesh_nearly_fills_the_picture_and_is_never_cut():
    ball = trimesh.creation.icosphere(3, radius=70)
    for view in photograph(Mesh.of(ball.vertices, ball.faces).placed(), ViewSettings(jitter=90)):
        rows, columns = np.nonzero(view.depth_m)
        assert 0 < min(rows.min(), columns.min()) < 6
        assert view.depth_m[rows, columns].min() == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize(("scale", "shift"), [(1000, 1e7), (1e-200, 0), (1e200, 0)])
def test_unit_and_position_do_not_matter_and_nothing_is_stretched(scale, shift):
    placed = Mesh(box((1, 2, 2)).vertices * scale + shift, box().faces).placed()
    np.testing.assert_allclose(placed.vertices, box((1, 2, 2)).vertices / 6)


def test_the_up_axis_follows_the_format_unless_given_and_never_mirrors(tmp_path):
    x, y, z = WEDGE.vertices.T
    upright = depths(write_mesh(tmp_path / "z.off", WEDGE))
    y_up = Mesh.of(np.stack([y, z, x], axis=1), WEDGE.faces)
    np.testing.assert_allclose(depths(write_mesh(tmp_path / "y.obj", y_up)), upright, atol=1e-6)
    np.testing.assert_allclose(depths(write_mesh(tmp_path / "y.off", y_up), up="y"), upright, atol=1e-6)
    assert not np.allclose(depths(tmp_path / "y.off"), upright)
    for up in "xyz":
        corners = WEDGE.placed(up).vertices
        assert np.linalg.det(corners[1:] - corners[0]) > 0


def test_the_sensor_is_seeded(tmp_path):
    path = write_mesh(tmp_path / "a.off")
    assert np.array_equal(depths(path, sensor=True), depths(path, sensor=True))
    assert not np.array_equal(depths(path, sensor=True), depths(path, sensor=True, seed=1))


def test_faces_of_no_area_are_refused(tmp_path):
    with pytest.raises(foveal.FovealError, match="shows in no view"):
        depths(write_mesh(tmp_path / "a.off", Mesh.of([(0, 0, 0), (1, 2, 3)], [(0, 1, 1)])))


@pytest.mark.parametrize("wrong", [{"views": 0}, {"size": 9999}, {"elevation": np.nan}, {"up": "w"}])
def test_settings_are_checked(wrong):
    with pytest.raises(foveal.FovealError, match=f"{next(iter(wrong))}: found"):
        ViewSettings(**wrong)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(foveal.FovealError, match=r'numba: .* -m pip install "foveal\[render\]=='):
        foveal.render_views("a.off")
