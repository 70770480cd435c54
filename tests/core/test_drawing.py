import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveal.core.boxes import from_xywh
from foveal.core.drawing import class_colour, draw_boxes, draw_regions
from foveal.core.masks import IGNORED, Segmentation

BOX = np.array([[100.0, 120, 180, 200]])


def grey(width=320, height=240):
    return np.full((height, width, 3), 90, np.uint8)


@pytest.mark.parametrize("zoom", [0.5, 1, 8])
def test_the_outline_hugs_the_box_and_leaves_the_object_and_the_original_alone(zoom):
    picture = grey(int(320 * zoom), int(240 * zoom))
    drawn = draw_boxes(picture, BOX * zoom, ["cat"], np.array([0.9]))
    x0, y0, x1, y1 = (BOX[0] * zoom).astype(int)
    assert (picture == 90).all()
    assert (drawn[y0:y1, x0:x1] == 90).all()
    for edge in (drawn[y0:y1, x0 - 1], drawn[y0:y1, x1], drawn[y1, x0:x1]):
        assert (edge == class_colour("cat")).all()


def test_only_shaded_boxes_are_filled():
    boxes = np.vstack([BOX, np.add(BOX, (100, 0, 100, 0))])
    drawn = draw_boxes(grey(), boxes, ["a", "a"], shaded=np.array([True, False]))
    assert (drawn[160, 140] != 90).any()
    assert (drawn[160, 240] == 90).all()


def test_captions_keep_off_tiny_crowded_objects():
    corners = [(x, y) for x in range(100, 200, 12) for y in range(100, 160, 12)]
    drawn = draw_boxes(
        grey(), from_xywh(np.array([(x, y, 8.0, 8) for x, y in corners])), ["ant"] * len(corners)
    )
    assert all((drawn[y + 4, x + 4] == 90).all() for x, y in corners)


def test_no_boxes_change_nothing():
    assert (draw_boxes(grey(), np.empty((0, 4)), []) == 90).all()


@given(
    st.integers(1, 60), st.tuples(*[st.floats(-90, 90)] * 2, *[st.floats(0, 200)] * 2), st.text(max_size=8)
)
def test_any_box_and_name_leave_a_mark(side, box, name):
    drawn = draw_boxes(grey(side, side), from_xywh(np.array([box])), [name])
    assert drawn.shape == (side, side, 3)
    assert (drawn != 90).any()


def test_letters_beyond_ascii_are_not_drawn_as_one_missing_glyph():
    drawings = {draw_boxes(grey(), BOX, [name], classes=[name]).tobytes() for name in "жщλéğ\uffff"}
    assert len(drawings) == 6


def test_the_classes_of_a_model_differ_in_colour():
    classes = [f"class {number}" for number in range(80)]
    assert len({class_colour(name, classes) for name in classes}) == 80


def test_another_process_picks_the_same_colour_and_never_imports_matplotlib():
    program = """
import sys, numpy as np
from foveal.core.drawing import class_colour, draw_boxes
draw_boxes(np.zeros((9, 9, 3), np.uint8), np.ones((1, 4)), ["cat"])
print(class_colour("cat"), "matplotlib" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True)
        == f"{class_colour('cat')} False\n"
    )


def regions(zoom=1):
    mask = np.zeros((240 * zoom, 320 * zoom), np.uint8)
    mask[: 100 * zoom, : 100 * zoom], mask[120 * zoom + 1, 200 * zoom + 1], mask[-9:] = 1, 2, IGNORED
    return Segmentation(mask, ("background", "cat", "ant"))


@pytest.mark.parametrize("zoom", [1, 8])
def test_regions_are_tinted_and_outlined_and_one_pixel_still_shows(zoom):
    found, picture = regions(zoom), grey()
    drawn = draw_regions(picture, found, legend=False)
    cat, ant = (np.array(class_colour(name, found.classes)) for name in ("cat", "ant"))
    assert (picture == 90).all()
    np.testing.assert_allclose(drawn[50, 50], 0.6 * 90 + 0.4 * cat, atol=1)
    assert (drawn[50, 100:102] == cat).all(axis=1).any()
    assert (np.abs(drawn[110:130, 190:210] - ant).max(axis=2) < 50).sum() > 20
    assert (drawn[140:] == 90).all()


def test_the_legend_keeps_off_the_objects():
    found = regions()
    changed = (draw_regions(grey(), found) != draw_regions(grey(), found, legend=False)).any(axis=2)
    assert changed.any()
    assert found["background"][changed].all()


@given(st.integers(1, 60), st.integers(1, 60), st.lists(st.text(max_size=20), min_size=1, unique=True))
def test_any_regions_can_be_drawn(width, height, names):
    mask = np.resize(np.arange(len(names), dtype=np.uint8), (height, width))
    assert draw_regions(grey(width, height), Segmentation(mask, tuple(names))).shape == (height, width, 3)
