import numpy as np
import pytest
from numpy.testing import assert_array_equal

from foveal.core.errors import FovealError
from foveal.data import read_dataset
from tests.data.sets import layout, mask, messages, names, picture, stripes, voc, voc_object, write

NUMBERS = {"train": (1, 2, 10), "val": (3, 4)}


def write_set(root, pictures, masks):
    """Each mask holds its picture's number."""
    for split, numbers in NUMBERS.items():
        for number in numbers:
            picture(root / pictures.format(s=split, n=number))
            mask(root / masks.format(s=split, n=number), stripes(0, number))


def numbers(dataset):
    return {
        split: tuple(sorted(int(max(sample.classes)[6:]) for sample in samples))
        for split, samples in dataset.splits.items()
    }


@pytest.mark.parametrize(
    ("pictures", "masks"),
    [
        ("{s}/images/{n}.jpg", "{s}/masks/{n}.png"),
        ("{s}/{n}.png", "{s}annot/{n}.png"),
        ("{s}/{n}.png", "{s}_labels/{n}_L.png"),
        ("{s}/{n}.png", "{s}/masks/{n}.png"),
        ("images/{s}/{n}.jpg", "annotations/{s}/{n}.png"),
        ("img_dir/{s}/img_{n}.jpg", "ann_dir/{s}/mask{n}.png"),
        ("images/{s}/a.{n}.jpg", "masks/a.{n}.jpg.png"),
        ("{s}/frames/é {n}.JPG", "{s}/Ground Truth/é {n}-gt.png"),
        ("left8bit/{s}/town/x_{n}_left8bit.png", "gtFine/{s}/town/x_{n}_gtFine_labelIds.png"),
        ("road_masks/{s}/images/{n}.jpg", "road_masks/{s}/labels/{n}_manual1.png"),
        ("{s}/{n}_jpg.rf.0a.jpg", "{s}/{n}_jpg.rf.0a_mask.png"),
        ("{s}/{n}_sat.jpg", "{s}/{n}_mask.png"),
        ("{s}/face_mask_{n}.jpg", "{s}/face_mask_{n}_gt.png"),
        ("{s}/{n}.jpg", "{s}/{n}.png"),
    ],
)
def test_layouts(tmp_path, pictures, masks):
    write_set(tmp_path, pictures, masks)
    dataset = read_dataset(tmp_path)
    assert (dataset.format, dataset.root, numbers(dataset)) == ("masks", tmp_path, NUMBERS)
    assert len(dataset.problems) == 1  # that the classes have no names
    for split, samples in dataset.splits.items():
        for sample in samples:
            assert sample.path == tmp_path / pictures.format(s=split, n=max(sample.classes)[6:])


@pytest.mark.parametrize(
    ("pictures", "masks"),
    [("{s}/{n}.jpg", "{s}annot/{n}.png"), ("images/{s}/{n}.jpg", "masks/{s}/{n}.png")],
)
def test_either_half_of_a_split_can_be_given(tmp_path, pictures, masks):
    write_set(tmp_path, pictures, masks)
    write(tmp_path / "classes.txt", "\n".join(f"class_{number}" for number in range(11)))
    for given in (pictures, masks):
        dataset = read_dataset((tmp_path / given.format(s="val", n=0)).parent)
        assert (numbers(dataset), len(dataset.classes), dataset.problems) == ({"val": (3, 4)}, 11, ())


def test_lists_of_pictures_and_masks(tmp_path):
    write_set(tmp_path, "images/a {n}.jpg", "masks/a {n}.png")
    for split, some in NUMBERS.items():
        write(tmp_path / f"{split}.txt", "".join(f"/x/images/a {n}.jpg /x/masks/a {n}.png\n" for n in some))
    assert numbers(read_dataset(tmp_path)) == NUMBERS


@pytest.mark.parametrize(
    ("pictures", "masks"),
    [
        ("images/{n}.jpg", "masks/9{n}.png"),
        ("images/cat_{n}.jpg", "masks/dog_{n}.png"),
        ("images/monday/{n}.jpg", "masks/friday/{n}.png"),
        ("train/images/{n}.jpg", "val/masks/{n}.png"),
    ],
)
def test_masks_are_not_paired_by_order_or_guess(tmp_path, pictures, masks):
    write_set(tmp_path, pictures, masks)
    with pytest.raises(FovealError, match=r"can't pair masks such as .*png with a picture such as .*jpg"):
        read_dataset(tmp_path)


def test_pairs_that_go_two_ways(tmp_path):
    write_set(tmp_path, "images/{n}.jpg", "masks/{n}.png")
    picture(tmp_path / "images/1.bmp")
    mask(tmp_path / "masks/2_mask.png", stripes(0, 7))
    dataset = read_dataset(tmp_path)
    assert numbers(dataset) == {"all": (3, 4, 10)}
    assert "1.png: could be the mask of" in messages(dataset)
    assert "2.jpg: is labelled differently in" in messages(dataset)


def test_two_versions_of_the_masks(tmp_path):
    for version in ("masks", "masks_revised"):
        write_set(tmp_path, "images/{n}.jpg", version + "/{n}.png")
    with pytest.raises(FovealError, match=r"several labellings: .*masks, .*masks_revised"):
        read_dataset(tmp_path)
    for version in ("masks", "masks_revised"):
        assert numbers(read_dataset(tmp_path / version)) == {"all": (1, 2, 3, 4, 10)}


@pytest.mark.parametrize(("boxed", "name"), [("cat", "cat"), ("dog", "class_8")])
def test_voc_layout(tmp_path, boxed, name):
    for each in "abcd":
        picture(tmp_path / f"JPEGImages/{each}.jpg")
        voc(tmp_path / f"Annotations/{each}.xml", voc_object(boxed, (1, 1, 9, 9)))
    for each in "ab":
        mask(tmp_path / f"SegmentationClass/{each}.png", stripes(0, 8, 255), palette=np.arange(768) % 251)
        mask(tmp_path / f"SegmentationObject/{each}.png", stripes(0, 1, 255))
    for listing, text in {
        "Main/train": "a\nb\nc\nd",
        "Segmentation/train": "a\nc",
        "Segmentation/val": "b",
    }.items():
        write(tmp_path / f"ImageSets/{listing}.txt", text)
    assert read_dataset(tmp_path).task == "detect"
    for dataset in (read_dataset(tmp_path, "segment"), read_dataset(tmp_path / "SegmentationClass")):
        assert layout(dataset) == {"train": ["JPEGImages/a.jpg"], "val": ["JPEGImages/b.jpg"]}
        assert_array_equal(names(dataset), stripes("background", name, ""))
        assert "c.jpg: has no usable labels" in messages(dataset)
        assert "d.jpg" not in messages(dataset)
    write(tmp_path / "labelmap.txt", "".join(f"c{number}:{number},0,0::\n" for number in range(9)))
    assert_array_equal(names(read_dataset(tmp_path, "segment")), stripes("c0", "c8", ""))
