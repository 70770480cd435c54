import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from foveal.core.errors import FovealError
from foveal.data import read_dataset, select_split, training_split
from tests.data.sets import layout, mask, messages, picture, stripes

CLASSES = ("background", "person", "hero")
SETS = ("following_images", "patrol_non_targ", "patrol_with_targ")


def frame(folder, view, labels, number):
    picture(folder / f"images/{view}.jpeg")
    mask(folder / f"masks/{labels}.png", np.eye(3)[stripes(0, number)] * 255)


def test_layout(tmp_path):
    frame(tmp_path / "train", "1_run7cam1_00600", "1_run7_mask_00600", 1)
    frame(tmp_path / "train", "10_run7_cam1_00600_data_pack2", "10_run7_mask_00600_data_pack2", 2)
    frame(tmp_path / "train", "2_run1cam1_00005", "2_run2_mask_00005", 1)
    frame(tmp_path / "validation", "1_run7cam1_00601", "1_run7_mask_00601", 1)
    for name in SETS:
        frame(tmp_path / "sample_evaluation_data" / name, "1_run3cam1_00834", "1__mask_00834", 2)
    dataset = read_dataset(tmp_path)
    assert (dataset.task, dataset.format, dataset.classes) == ("segment", "followme", CLASSES)
    assert "2_run2_mask_00005.png: found no picture" in messages(dataset)
    split = training_split(dataset)
    assert [max(sample.segmentation().mask.flat) for sample in (*split.train, *split.val)] == [2, 1, 1]
    for given in (tmp_path, tmp_path / "sample_evaluation_data"):
        name, samples = select_split(read_dataset(given))
        assert (name, tuple(sample.path.parts[-3] for sample in samples)) == ("test", SETS)
    with pytest.raises(FovealError, match="has only a test split"):
        training_split(read_dataset(tmp_path / "sample_evaluation_data" / SETS[0]))


def test_recordings(tmp_path):
    depths = np.random.default_rng(0).choice([0, 1, 2, 100, 254, 255], (3, 80, 100))
    for number in (0, 1):
        picture(tmp_path / f"run1/IMG/cam1_0000{number}.png")
        for camera, depth in zip("423"[number:], depths, strict=False):
            mask(
                tmp_path / f"run1/IMG/cam{camera}_0000{number}.png", np.dstack([depth, ~depth, ~depth]) % 256
            )
    dataset = read_dataset(tmp_path)
    assert (dataset.format, dataset.classes) == ("recordings", CLASSES)
    assert layout(dataset) == {"all": ["run1/IMG/cam1_00000.png"]}
    assert messages(dataset).endswith("its frame lacks cam4_00001, and is left out")
    expected = np.argmin([(depths[0] - 1) % 256, depths[1], depths[2]], axis=0)
    assert_array_equal(dataset.splits["all"][0].segmentation().mask, expected)


def test_published_evaluation_sets(shared_data):
    dataset = read_dataset(shared_data / "followme/sample_evaluation_data")
    assert (len(dataset.splits["test"]), dataset.problems) == (542 + 270 + 322, ())
    sample = dataset.splits["test"][0]
    with Image.open(sample.path.parents[1] / "masks/0__mask_00005.png") as image:
        assert_array_equal(sample.segmentation().mask, np.asarray(image).argmax(axis=2))
