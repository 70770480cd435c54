"""Run folders that released versions saved. Each is an `fcn` that learnt `tests.arrows`."""

from pathlib import Path

import pytest

import foveal
from tests.arrows import draw_arrows, write_arrow_masks

VERSION_1 = Path(__file__).parent / "version-1"


def test_version_1_answers_as_it_did():
    areas = foveal.load(VERSION_1)(draw_arrows(0)[0]).areas
    assert areas == pytest.approx({"background": 38264, "left": 1232, "right": 3704}, abs=10)


def test_version_1_can_be_trained_further(tmp_path):
    data = write_arrow_masks(tmp_path / "masks", {"train": 4, "val": 4})
    run = foveal.train(data, init=VERSION_1, size=112, epochs=1, out=tmp_path / "run", quiet=True)
    assert run.metrics["miou"] > 0.9
