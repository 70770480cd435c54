import json

import pytest

from foveal import FovealError
from foveal.render.layouts import find_meshes

MUG = "03797390/ea12/models/model_normalized.obj"
LAYOUTS = {
    "flat": {"a.OBJ": (None, None, "y"), "a.stl": (None, None, "z"), "b.glb": (None, None, "y")},
    "classes": {"cup/a.off": ("cup", None, "z"), "test_tubes/tall/a.ply": ("test_tubes", None, "z")},
    "splits first": {"train/cup/a.obj": ("cup", "train", "y"), "valid/pan/a.obj": ("pan", "valid", "y")},
    "one class": {"cup/train/a.off": ("cup", "train", "z"), "cup/test/a.off": ("cup", "test", "z")},
    "modelnet, wrapped and converted": {
        "ModelNet10/bed/test/bed_0516.off": ("bed", "test", "z"),
        "ModelNet10/night_stand/train/night_stand_0001.obj": ("night_stand", "train", "z"),
    },
    "shapenet with no taxonomy": {"02942699/5d42/model.ply": ("02942699", None, "y")},
}


def lay_out(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_classes_splits_and_axes(tmp_path, layout):
    lay_out(tmp_path, [*LAYOUTS[layout], "README.txt", "__MACOSX/a.off", "._a.off"])
    assert {each.name: (each.label, each.split, each.up) for each in find_meshes(tmp_path)} == LAYOUTS[layout]


def test_shapenet_is_named_by_its_taxonomy_from_any_depth(tmp_path):
    lay_out(tmp_path, [MUG])
    (tmp_path / "taxonomy.json").write_text(json.dumps([{"synsetId": "03797390", "name": "mug,beaker"}]))
    for start in (tmp_path, tmp_path / "03797390", tmp_path / MUG):
        assert [(each.label, each.title) for each in find_meshes(start)] == [("mug", "ea12")]
    (tmp_path / "taxonomy.json").write_text("[{")
    with pytest.raises(FovealError, match=r"taxonomy\.json"):
        find_meshes(tmp_path)


def test_nothing_to_render(tmp_path):
    with pytest.raises(FovealError, match="holds no meshes"):
        find_meshes(tmp_path)
    with pytest.raises(FovealError, match="gone: can't be read"):
        find_meshes(tmp_path / "gone")


def test_public_collections(shared_data):
    assert [each.label for each in find_meshes(shared_data / "shapenet")] == ["bottle", "camera", "mug"]
    sources = find_meshes(shared_data / "modelnet10_sample")
    assert len({(each.label, each.split) for each in sources}) == 20
