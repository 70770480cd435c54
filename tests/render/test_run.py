import json
import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image

import foveal
from foveal import FovealError
from foveal.core.camera import Camera, Intrinsics, Pose
from foveal.core.depth import read_depth
from foveal.core.pictures import Size
from foveal.render import folder
from tests.shapes import box, write_mesh


@pytest.fixture
def meshes(tmp_path):
    for name in ("cup/train/a.off", "cup/test/b.off", "чашка 2.0/train/c.off"):
        write_mesh(tmp_path / "meshes" / name)
    return tmp_path / "meshes"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "views"


@pytest.fixture
def render(meshes, out):
    return partial(foveal.render_meshes, meshes, out, size=32, views=2, quiet=True)


def rows(out):
    return [json.loads(line) for line in (out / "views.jsonl").read_text().splitlines()]


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_the_manifest_puts_every_reading_back_on_the_surface(render, meshes, out):
    before, done = contents(meshes), render(jitter=20)
    assert (done.views, done.classes, done.splits) == (6, {"cup": 2, "чашка 2.0": 1}, {"test": 1, "train": 2})
    assert contents(meshes) == before
    assert Image.open(done.contact_sheet).convert("L").getextrema()[1] > 128
    manifest = json.loads((out / "manifest.json").read_text())
    lens = manifest["intrinsics"]
    lens = Intrinsics(Size(lens["width"], lens["height"]), lens["focal_px"])
    assert (manifest["format_version"], len(rows(out))) == (1, 6)
    for row in rows(out):
        assert row["object"].startswith(f"{row['class']}/{row['split']}/")
        depth_m = np.asarray(Image.open(out / row["file"])) / manifest["units_per_m"]
        pixels = np.argwhere(depth_m)[:, ::-1] + 0.5
        points_m = Camera(lens, Pose(**row["pose"])).unproject(pixels, depth_m[depth_m > 0])
        half_sides_m = np.array([1, 2, 3]) * manifest["radius_m"] / np.sqrt(14)
        np.testing.assert_allclose((np.abs(points_m) - half_sides_m).max(axis=1), 0, atol=1e-4)


def test_a_rerun_redoes_just_what_changed(render, meshes, out):
    render()
    first = contents(out)
    assert (render().reused, contents(out)) == (3, first)
    assert render(elevation=30, up="z").reused == 3
    write_mesh(meshes / "cup/train/a.off", box((3, 2, 1)))  # as many bytes as before
    assert render().reused == 2
    assert render(elevation=10).reused == 0


def test_a_rerun_mends_missing_and_damaged_views(render, out):
    render()
    first, files = contents(out), [out / row["file"] for row in rows(out)]
    files[0].unlink()
    files[2].write_bytes(files[2].read_bytes()[:-30])
    files[4].write_bytes(b"")
    files[0].with_name(f".{'0' * 32}.png").touch()
    assert (render().reused, contents(out)) == (0, first)


def test_an_interruption_leaves_no_index_and_no_mixture(render, out, monkeypatch):
    render()
    first, write = contents(out), folder.write_depth

    def write_then_stop(*arguments, **notes):
        write(*arguments, **notes)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_depth", write_then_stop)
        with pytest.raises(KeyboardInterrupt):
            render(elevation=60)
    assert not (out / "views.jsonl").exists()
    render()
    assert contents(out) == first


def test_stale_views_go_and_the_user_s_files_stay(render, meshes, out):
    render()
    copy = shutil.copy(out / rows(out)[0]["file"], out / "favourite_0.png")
    shutil.rmtree(meshes / "чашка 2.0")
    assert render(views=1).removed == 4
    assert set(out.rglob("*.png")) == {copy, *(out / row["file"] for row in rows(out))}
    assert [path.name for path in (out / "train").iterdir()] == ["cup"]


@pytest.mark.parametrize("pattern", ["a-*_0.png", "contact_sheet.jpg"])
def test_a_file_that_the_user_replaced_is_not_overwritten(render, out, pattern):
    render()
    Image.new("L", (3, 3)).save(path := next(out.rglob(pattern)))
    with pytest.raises(FovealError, match="was not written by Foveal"):
        render()
    assert Image.open(path).size == (3, 3)


def test_folders_that_are_refused(render, meshes, out, tmp_path):
    render()
    (tmp_path / "manifest.json").write_text("{}")
    for source, target, cause in [
        (meshes, meshes / "views", "lies inside the data"),
        (meshes, tmp_path, "not Foveal's views"),
        (meshes, tmp_path / "manifest.json", "can't be written"),
        (meshes / "cup", out, "holds the views of"),
    ]:
        before = contents(tmp_path)
        with pytest.raises(FovealError, match=cause):
            foveal.render_meshes(source, target)
        assert contents(tmp_path) == before


def test_meshes_that_moved_keep_their_views(render, meshes, out):
    render()
    assert foveal.render_meshes(meshes.rename(meshes.with_name("moved")), out, size=32, views=2).reused == 3


def test_names_never_collide_or_escape(tmp_path, out):
    names = ["a.off", "a.obj", "A.OBJ", "a b.off", "a_b.off", "x" * 240 + ".off", "00000001/m/model.obj"]
    written = {write_mesh(tmp_path / "meshes" / name).stat().st_ino for name in names}
    (tmp_path / "meshes/taxonomy.json").write_text('[{"synsetId": "00000001", "name": "../x"}]')
    foveal.render_meshes(tmp_path / "meshes", out, size=16, views=1)
    assert len({path.name.lower() for path in out.rglob("*.png")}) == len(written)
    assert rows(out)[0]["class"] == "../x"


def test_files_hold_what_render_views_gives(meshes, out):
    options = {"size": 32, "jitter": 9, "sensor": True}
    foveal.render_meshes(path := meshes / "cup/train/a.off", out, **options)
    for row, view in zip(rows(out), foveal.render_views(path, **options), strict=True):
        np.testing.assert_allclose(read_depth(out / row["file"]), view.depth_m, atol=0.51e-4)
