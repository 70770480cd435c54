import numpy as np


def random_boxes(seed, count, extent=100.0):
    corners = np.random.default_rng(seed).uniform(0, extent, (count, 2, 2))
    return np.sort(corners, axis=1).reshape(count, 4)
