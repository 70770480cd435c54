from itertools import groupby

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from foveal.core.pictures import Size
from foveal.core.shapes import Runs

PLACES = st.integers(-6, 6)


@settings(derandomize=True, deadline=None)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=5)), PLACES, PLACES)
def test_the_runs_of_a_window_are_those_of_the_whole_picture(inside, left, top):
    canvas = np.zeros((20, 20), bool)
    canvas[6 + top :, 6 + left :][: inside.shape[0], : inside.shape[1]] = inside
    down_the_columns = canvas[6:9, 6:10].T.ravel().tolist()
    expected = [0] * down_the_columns[0] + [len(list(run)) for _, run in groupby(down_the_columns)]
    assert Runs.of_window(inside, left, top, size=Size(4, 3)).lengths.tolist() == expected
