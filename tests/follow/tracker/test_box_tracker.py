import cv2
import numpy as np
import pytest

from foveal.core.boxes import from_xywh, iou
from foveal.core.errors import FovealError
from foveal.core.pictures import read_picture
from foveal.follow.tracker import BoxTracker
from tests.follow.tracker.scenes import DARK, GREEN, RED, SAND, box_at, figure, film, overlaps

TARGET = figure()


def walk(x, speed, frames, **where):
    return [box_at(x + speed * index, **where) for index in range(frames)]


def follow(truth, *others):
    return overlaps(film((TARGET, truth), *others), truth)


def test_follows_a_quick_curve():
    turns = np.linspace(0, np.pi, 30)
    assert follow([box_at(160 + 100 * np.cos(turn), 90 + 70 * np.sin(turn)) for turn in turns]).min() > 0.75


@pytest.mark.parametrize(("height", "growth"), [(50, 1.025), (110, 1 / 1.025)])
def test_follows_a_target_to_twice_or_half_its_size(height, growth):
    assert (
        follow([box_at(120 + 2 * index, height=height * growth**index) for index in range(30)]).min() > 0.75
    )


def test_gives_no_box_behind_a_larger_stranger_and_does_not_leave_with_him():
    path = np.r_[np.linspace(180, 128, 12), np.linspace(128, 134, 15), np.linspace(134, 60, 18)]
    found = follow(walk(122, 0.5, 45), (figure(GREEN, DARK), [box_at(x, height=110) for x in path]))
    assert np.isnan(found[12:27]).all()
    assert np.nanmin(found) > 0.5
    assert found[-5:].min() > 0.75


@pytest.mark.parametrize(
    "other", [figure(), figure(GREEN), figure(RED, DARK)], ids=["twin", "shirt", "trousers"]
)
def test_keeps_the_target_when_a_look_alike_crosses_in_front(other):
    found = follow(walk(115, 2, 42), (other, walk(205, -2, 42)))
    assert found[-6:].min() > 0.75


def test_takes_the_target_up_again_elsewhere_and_larger_after_several_frames():
    truth = walk(270, 6, 24) + walk(40, 2, 16, y=70, height=75)
    strangers = (figure(GREEN), walk(220, 2, 40, y=130)), (figure(RED, SAND), walk(100, 1, 40, y=190))
    found = follow(truth, *strangers)
    assert np.isnan(found[11:26]).all()
    assert found[-5:].min() > 0.75


def test_a_glimpse_of_one_frame_is_not_taken_up():
    away = box_at(-100)
    found = follow(walk(160, 0, 5) + [away, away, box_at(160)] * 4)
    assert np.isnan(found[5:]).all()


def test_keeps_the_target_while_the_light_fades():
    truth = walk(120, 2, 25)
    gains = np.linspace(1, 0.4, 25)
    frames = (
        cv2.convertScaleAbs(picture, alpha=gain)
        for picture, gain in zip(film((TARGET, truth)), gains, strict=True)
    )
    assert overlaps(frames, truth).min() > 0.75


def test_boxes_are_in_the_pixels_of_a_frame_of_another_size():
    truth = walk(120, 2, 3)
    first, *later = film((TARGET, truth))
    tracker = BoxTracker(first, truth[0])
    for picture, box, (across, down) in zip(later, truth[1:], [(2, 1.5), (0.5, 0.5)], strict=True):
        sighting = tracker.update(cv2.resize(picture, None, fx=across, fy=down))
        assert iou(sighting.box[None], box[None] * [across, down, across, down]) > 0.75


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("box", [(0, 0, 320, 240), (0, 0, 2, 2), (0, 100, 320, 102), (-1, 200, 30, 241)])
def test_odd_boxes_and_blank_frames_give_boxes_inside_the_frame_or_none(box):
    picture = next(film((TARGET, [box_at(160)])))
    blank = np.zeros_like(picture)
    for first, *later in ([picture, picture, blank, blank, picture], [blank, blank, picture]):
        tracker = BoxTracker(first, box)
        for sighting in filter(None, map(tracker.update, later)):
            x0, y0, x1, y1 = sighting.box
            assert 0 <= x0 < x1 <= 320
            assert 0 <= y0 < y1 <= 240
            assert 0 <= sighting.score <= 1


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((400, 10, 450, 60), "outside the frame, which is 320x240"),
        ((300, 10, 350, 60), "outside the frame"),
        ((10, 10, 10, 60), "wide or high"),
        ((100, 100, 30, 60), "wide or high"),
        ((10, 10, np.nan, 60), "four numbers"),
        ((10, 10, 60), "four numbers"),
    ],
)
def test_refuses_a_box_that_holds_no_target(box, cause):
    with pytest.raises(FovealError, match=cause):
        BoxTracker(np.zeros((240, 320, 3), np.uint8), box)


def test_follows_the_jogger_past_the_post(shared_data):
    folder = shared_data / "tracking" / "Jogging"
    truth = from_xywh(np.loadtxt(folder / "groundtruth_rect.1.txt", delimiter=",")[:100] - [1, 1, 0, 0])
    found = overlaps(map(read_picture, sorted((folder / "img").glob("*.jpg"))[:100]), truth)
    assert np.isnan(found[72:76]).all()
    assert found[85:].min() > 0.5
    assert np.nan_to_num(found).mean() > 0.55
