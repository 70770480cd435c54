import itertools

import numpy as np
import pytest

from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.mosaics import mosaics, shelve, tiles
from tests.painted import CLASSES, painted


def take(stream, samples, count, size_px=256, seed=0):
    shelved = [shelve(sample, CLASSES, Preprocessing(size_px, 16)) for sample in samples]
    return list(itertools.islice(stream(shelved, 128, np.random.default_rng(seed)), count))


@pytest.mark.parametrize("size", [(256, 256), (90, 60), (1500, 400), (40, 900)])
def test_labels_stay_on_their_pixels(tmp_path, size):
    width, height = size
    boxes = {
        "green": (3, height // 3, width // 2, height - 4),
        "blue": (2 * width // 3, 2, width - 2, height // 5),
    }
    drawn = take(mosaics, [painted(tmp_path / "a.png", size, **boxes)], 30)
    pictures, masks = (np.stack(part) for part in zip(*drawn, strict=True))
    assert masks.shape == (30, 128, 128)
    for number in range(3):
        shown, labelled = pictures.argmax(axis=3) == number, masks == number
        assert (shown & labelled).sum() / (shown | labelled).sum() > 0.93


def test_a_rare_speck_is_seen_more_often_than_a_common_large_class(tmp_path):
    samples = [painted(tmp_path / f"{n}.png", (256, 256), green=(20, 90, 150, 220)) for n in range(19)]
    samples.append(painted(tmp_path / "rare.png", (256, 256), blue=(200, 9, 204, 15)))
    drawn = take(tiles, samples, 300)
    assert sum(2 in tile.mask for tile in drawn) > 3 * sum(1 in tile.mask for tile in drawn) > 0


def test_pictures_with_nothing_in_them_still_give_mosaics(tmp_path):
    (mosaic,) = take(mosaics, [painted(tmp_path / "a.png", (64, 64))], 1)
    assert not mosaic.mask.any()
