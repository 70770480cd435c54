import numpy as np
import pytest

from foveal.core.pictures import Size
from foveal.runtime.localization import decode
from tests.runtime.colours import card_for

SMALL, LARGE = [0.1, 0.1, 0.3, 0.3], [0.4, 0.2, 1.2, 0.9]


@pytest.mark.parametrize(
    ("large_score", "label", "box"), [(0.7, "dog", [80, 20, 200, 90]), (0.1, "cat", [20, 10, 60, 30])]
)
def test_the_largest_likely_object_beats_a_surer_small_one(large_score, label, box):
    outputs = {
        "boxes": np.array([[SMALL, LARGE, LARGE[::-1]]]),
        "scores": np.array([[[0.95, 0], [0, large_score], [0.01, 0]]]),
    }
    found = decode(outputs, card_for(["cat", "dog"]), Size(200, 100), 0)
    assert (found.label, found.box.tolist()) == (label, pytest.approx(box))
    assert found.score > 0.8
