import itertools

import numpy as np
import pytest
from PIL import Image

from foveal.core.masks import IGNORED
from foveal.core.pictures import Size
from foveal.core.results import Objects
from foveal.data import Sample
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.subjects import BoxSubjects, MaskSubjects
from foveal.training.examples.views import CROP_PX, draw_views
from tests.painted import CLASSES, painted


def red_box(path, size, box, label="a"):
    image = Image.new("RGB", size, "blue")
    image.paste("red", box)
    image.save(path, quality=100, subsampling=0)
    return Sample(path, Size(*size), Objects.of([box], [label]))


def views(samples, size_px, count, seed=0):
    return list(itertools.islice(draw_views(samples, BoxSubjects(), Preprocessing(size_px, 14), seed), count))


@pytest.mark.parametrize("size_px", [224, 700])
@pytest.mark.parametrize(
    ("size", "box"),
    [
        ((320, 240), (30, 100, 90, 130)),
        ((160, 500), (5, 5, 150, 490)),
        ((2400, 1500), (1900, 200, 2100, 420)),
    ],
)
def test_boxes_lie_on_the_object_in_every_view(tmp_path, size, box, size_px):
    checked = 0
    for view in views([red_box(tmp_path / "a.jpg", size, box)], size_px, 25):
        picture = view.render().astype(int)
        assert Size.of(picture) == view.size
        assert view.size.width % 14 == view.size.height % 14 == 0
        rows, columns = np.nonzero(picture[..., 0] > picture[..., 2] + 30)
        if len(rows):
            extent = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            np.testing.assert_allclose(view.objects().boxes, [extent], atol=1.5)
            checked += 1
    assert checked > 15


def test_every_picture_comes_once_first_and_rare_classes_more_often_after(tmp_path):
    samples = [red_box(tmp_path / f"{n}.png", (64, 48), (9, 9, 30, 30), "ab"[n == 7]) for n in range(20)]
    drawn = [view.sample for view in views(samples, 224, 400)]
    assert set(drawn[:20]) == set(samples)
    assert drawn.count(samples[7]) > 1.5 * drawn.count(samples[0])


def test_an_object_larger_than_a_crop_gets_whole_views(tmp_path):
    drawn = views([red_box(tmp_path / "a.png", (640, 480), (0, 0, 640, 480))], 700, 20)
    assert any(view.objects().boxes[0, 2] > 2 * CROP_PX for view in drawn)


def test_the_seed_decides_the_views(tmp_path):
    samples = [red_box(tmp_path / "a.png", (64, 48), (9, 9, 30, 30))]
    first, again, other = ([view.window for view in views(samples, 224, 5, seed)] for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("size_px", [224, 700])
@pytest.mark.parametrize("size", [(320, 240), (160, 500), (2400, 1500)])
def test_masks_lie_on_their_pixels_in_every_view(tmp_path, size, size_px):
    width, height = size
    sample = painted(tmp_path / "a.png", size, blue=(width // 9, height // 3, width // 3, height // 2))
    subjects, shown, labelled = MaskSubjects(CLASSES), [], []
    for view in itertools.islice(draw_views([sample], subjects, Preprocessing(size_px, 28), 0), 12):
        cells = np.asarray(Image.fromarray(view.render()).reduce(2))
        mask = view.mask(subjects.mask(sample), 2)
        assert np.mean((cells.min(axis=2) > 90) == (mask == IGNORED)) > 0.97  # the grey beyond the picture
        shown.append(cells.argmax(axis=2).ravel() == 2)
        labelled.append(mask.ravel() == 2)
    shown, labelled = np.concatenate(shown), np.concatenate(labelled)
    assert (shown & labelled).sum() / (shown | labelled).sum() > 0.97
