import numpy as np
import pytest

from foveal.runtime.depth_encoding import DepthEncoding, framed

ROWS, COLUMNS = np.mgrid[:60, :90].astype(np.float32)


@pytest.mark.parametrize("size_px", [16, 45, 200])
def test_holes_never_draw_a_reading_nearer(size_px):
    square = framed(np.float32(1.03) * (np.random.default_rng(0).random(ROWS.shape) > 0.3), size_px)
    np.testing.assert_allclose(square[square > 0], 1.03, rtol=1e-5)
    assert 0.55 < (square > 0).mean() < 0.7


@pytest.mark.parametrize(
    ("ramp", "colour"), [(COLUMNS, (218, 128)), (ROWS, (128, 38)), (-COLUMNS, (38, 128))]
)
def test_a_slope_has_one_colour_whatever_the_lens_or_the_unit(ramp, colour):
    for steepness in (0.001, 0.01):
        picture = DepthEncoding("normals")(2 + steepness * ramp, 45)["picture"]
        assert np.abs(picture[12:-12, 3:-3, :2] - np.array(colour)).max() <= 2


def test_distance_reaches_the_network_in_float_only_if_it_was_real_in_training():
    def encoded(kind, range_m, name):
        return [
            DepthEncoding(kind, range_m)(np.full((9, 9), metres, np.float32), 8)[name]
            for metres in (1.03, 1.031)
        ]

    near, far = encoded("nearness", (0.5, 4), "depth")
    assert 0 < (near - far).mean() < 1 / 255
    near, far = encoded("normals", (0.5, 4), "measures")
    assert np.exp([near[0], far[0]]) == pytest.approx([1.03, 1.031])
    np.testing.assert_array_equal(*encoded("normals", None, "measures"))
