import numpy as np
import pytest

from foveal.core.results import Objects
from foveal.training.examples.scenes import Mosaics, Scene


@pytest.mark.parametrize(("side_px", "scale"), [(20, 1), (20, 1.5), (110, 1)])
def test_a_mosaics_boxes_lie_on_their_objects(side_px, scale):
    picture = np.zeros((150, 200, 3), np.uint8)
    picture[30 : 30 + side_px, 50 : 50 + side_px, 2] = 255
    scene = Scene(picture, Objects.of([[50, 30, 50 + side_px, 30 + side_px]], ["blue"]), scale)
    mosaics, count = Mosaics([scene], 0.5, np.random.default_rng(0)), 0
    for _ in range(30):
        canvas, objects = mosaics.draw(128)
        boxed = np.zeros((128, 128), bool)
        for x0, y0, x1, y1 in objects.boxes.round().astype(int):
            boxed[y0:y1, x0:x1] = True
        blue = canvas[..., 2].astype(int) - canvas[..., 0] > 110
        assert np.count_nonzero(blue != boxed) <= 0.04 * np.count_nonzero(boxed) + 30
        count += len(objects)
    assert count > 20
