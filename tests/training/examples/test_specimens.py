import numpy as np

from foveal.render.views import orbiting
from foveal.training.examples import orders
from foveal.training.examples.specimens import Solid, floor
from tests.shapes import box


def test_the_floor_is_level_and_at_its_height():
    camera = orbiting(64, 1.0, 0.2)
    depth_m = floor(camera, -0.3)
    rows, columns = depth_m.nonzero()
    assert 0.3 < len(rows) / depth_m.size < 0.9
    points_m = camera.unproject(np.column_stack([columns, rows]) + 0.5, depth_m[rows, columns])
    np.testing.assert_allclose(points_m[:, 2], -0.3, atol=1e-5)


def test_with_a_sensor_many_views_are_crops_with_a_floor_and_holes():
    def filled(sensor):
        solid, rng = Solid(box().placed(), sensor), np.random.default_rng(0)
        return np.array([(solid.view(rng, varied=True) > 0).mean() for _ in range(30)])

    assert filled(False).max() < 0.7
    assert 8 < np.count_nonzero((filled(True) > 0.8) & (filled(True) < 1)) < 24


def test_balanced_rows_show_each_class_equally_and_plain_ones_each_example():
    classes, rng = [["cat"]] * 90 + [["dog"]] * 10, np.random.default_rng(0)
    assert sum(row >= 90 for row in orders.one_round(orders.chances(classes, 1), rng)) == 50
    assert sorted(orders.one_round(orders.chances(classes, 0), rng)) == list(range(100))
