import numpy as np
import pytest

from foveal.render.sensor import Sensor

SQUARE = np.pad(np.full((60, 90), 1.5, np.float32), 20)
NONE = {"noise_m": 0, "ragged_px": 0, "holes": 0, "edge_holes": 0}


def read(depth_m, **faults):
    return Sensor(**NONE | faults).read(depth_m, np.random.default_rng(0))


def test_a_perfect_sensor_changes_nothing():
    assert np.array_equal(read(SQUARE), SQUARE)


@pytest.mark.parametrize("range_m", [0.5, 3])
def test_noise_grows_with_the_square_of_the_range(range_m):
    seen = read(np.full((99, 99), range_m, np.float32), noise_m=0.002)
    assert (seen.mean(), seen.std()) == pytest.approx((range_m, 0.002 * range_m**2), rel=0.03)


def test_holes_take_their_share_in_patches():
    lost = read(np.ones((200, 200), np.float32), holes=0.1) == 0
    assert lost.mean() == pytest.approx(0.1, abs=0.005)
    assert lost[1:][lost[:-1]].mean() > 0.7


@pytest.mark.parametrize("fault", ["ragged_px", "edge_holes"])
def test_edges_fray_and_the_middle_stays(fault):
    seen = read(SQUARE, **{fault: 0.5})
    assert (seen != SQUARE).sum() > 30
    assert set(np.unique(seen)) == {0, 1.5}
    assert seen[24:-24, 24:-24].all()


def test_the_background_stays_empty_and_the_picture_is_left_alone():
    clean = SQUARE.copy()
    seen = Sensor().read(clean, np.random.default_rng(0))
    assert (seen.dtype, seen[:15].any(), np.array_equal(clean, SQUARE)) == (np.float32, False, True)
