from pathlib import Path

import numpy as np
import pytest

import foveal
from foveal import FovealError
from foveal.cli.flags import Flags
from foveal.training.config import overlaid
from foveal.training.schedule import Stage

TOML = """
minutes = 3
seed = 7
range-test = true
ignore = [11, "void"]
rates.backbone = 0.1

[[stages]]
frozen = true

[[stages]]
share = 3
rate = 0.1
"""


def test_a_file_as_windows_saves_it_gives_typed_settings_that_flags_override(tmp_path):
    (path := tmp_path / "run.toml").write_text(TOML, "utf-8-sig", newline="\r\n")
    assert overlaid(path, Flags(epochs=2, seed=0).given()) == {
        "epochs": 2,
        "seed": 0,
        "range_test": True,
        "ignore": ("11", "void"),
        "rates": {"backbone": 0.1},
        "stages": (Stage(frozen=True), Stage(3, 0.1)),
    }


def test_python_may_give_paths_numpy_numbers_and_single_values():
    given = {
        "out": "a",
        "val": Path("b"),
        "seed": np.int64(1),
        "ignore": "sky",
        "stages": [Stage(2)],
        "size": None,
    }
    assert overlaid(None, given) == {
        "out": Path("a"),
        "val": "b",
        "seed": 1,
        "ignore": ("sky",),
        "stages": (Stage(2),),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", r"run\.toml: epoch: is not a setting\. The nearest is epochs"),
        ('epochs = "many"', "epochs: found 'many'"),
        ("epochs = 2.5", "epochs: found 2.5"),
        ('schedule = "cosine"', "cyclical"),
        ("[[stages]]\nfrozn = true", "nearest is frozen"),
        ("[[stages]]\nshare = 0", "stage 1's share"),
        ("cycle = 2", "--schedule cyclical"),
        ("rate = nan", "above 0"),
        ("epochs = ", "can't be read as TOML"),
        ('model = "sodnet"', "not a model for the detect task, but for localize"),
        ('model = "ssd30"', "nearest is ssd300"),
        ('model = "ssd300"\nsize = 200', "300"),
        ('model = "ssdnet"\nloss = "weighted"', "not a loss of ssdnet"),
        ('backbone = "resnet18"', "only of pcrn"),
        ("sensor = true", "only to meshes"),
    ],
)
def test_a_faulty_setting_is_named(tmp_path, arrows, text, message):
    (path := tmp_path / "run.toml").write_text(text)
    with pytest.raises(FovealError, match=message):
        foveal.train(arrows, config=path, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
