import pytest
from PIL import Image

from foveal import check
from foveal.data import read_dataset
from tests.data.sets import BOX, CAT, labelled, messages, only, picture, voc, voc_object


@pytest.mark.parametrize(
    ("corners", "boxes", "message"),
    [
        ((-5, 21, 120, 40), [[0, 20, 100, 40]], "clipped"),
        ((50, 40, 11, 21), [list(BOX)], "put in order"),
        ((11, 21, 11, 40), [], "no size"),
        ((111, 21, 150, 40), [], "outside"),
    ],
)
def test_boxes_are_repaired_and_the_picture_kept(tmp_path, corners, boxes, message):
    labelled(tmp_path / "a.jpg", voc_object("cat", corners))
    dataset = read_dataset(tmp_path)
    assert only(dataset).boxes.tolist() == boxes
    assert only(dataset).areas.tolist() == [(x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in boxes]
    assert [message in problem.message for problem in dataset.problems] == [True]


@pytest.mark.parametrize(("stated", "warnings"), [((100, 80), 0), ((0, 0), 0), ((80, 100), 1)])
def test_labels_of_a_turned_photo_are_upright(tmp_path, stated, warnings):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(tmp_path / "a.jpg", (80, 100), exif=exif)
    voc(tmp_path / "a.xml", voc_object("cat", (11, 21, 95, 40)), stated)
    dataset = read_dataset(tmp_path)
    assert (only(dataset).boxes.tolist(), len(dataset.problems)) == ([[10, 20, 95, 40]], warnings)


def test_boxes_follow_a_picture_that_was_resized(tmp_path):
    picture(tmp_path / "a.jpg", (50, 40))
    voc(tmp_path / "a.xml")
    dataset = read_dataset(tmp_path)
    assert only(dataset).boxes.tolist() == [[5, 10, 25, 20]]
    assert "scaled" in messages(dataset)


@pytest.mark.parametrize(
    ("stated", "objects"),
    [
        ((300, 100), CAT),
        ((80, 100), voc_object("cat", (11, 21, 50, 95))),
        ((100, 80), voc_object("cat", (0.1, 0.2, 0.5, 0.6))),
    ],
)
def test_boxes_that_cannot_be_placed_are_an_error(tmp_path, stated, objects):
    picture(tmp_path / "a.jpg")
    voc(tmp_path / "a.xml", objects, stated)
    dataset = check(tmp_path)
    assert (dataset.splits, [problem.severity for problem in dataset.problems]) == ({}, ["error"])
