"""Each segmenter, from a folder of masks to a saved model."""

import json

import numpy as np
import pytest
from PIL import Image

import foveal
from foveal.core.files import digest
from foveal.core.masks import IGNORED
from tests.arrows import CLASSES, draw_arrows, write_arrow_masks

OPTIONS = {
    "accurate": {"epochs": 24, "size": 168},
    "fast": {"epochs": 40, "size": 128},
    "fcn": {"epochs": 100, "size": 112, "width": 8},
}


@pytest.fixture(scope="module")
def runs(masks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return {
        model: foveal.train(masks, model=model, out=folder / model, quiet=True, **options)
        for model, options in OPTIONS.items()
    }


@pytest.mark.parametrize("model", ["accurate", "fast"])
def test_mirror_images_and_colours_are_told_apart_on_unseen_pictures(runs, masks, model):
    result = foveal.evaluate(runs[model].path, masks)
    assert (result.protocol, result.split, result.images) == ("miou", "test", 12)
    assert min(result.classes[name].iou for name in CLASSES) > 0.85


def test_the_classic_network_learns_from_random_weights(runs, masks):
    assert foveal.evaluate(runs["fcn"].path, masks).classes["синяя"].iou > 0.75


@pytest.mark.parametrize("model", OPTIONS)
def test_the_saved_model_scores_as_the_network_did_and_answers_at_any_size(runs, masks, model):
    run = runs[model]
    record = json.loads((run.path / "run.json").read_text())
    assert (run.task, run.model) == ("segment", model)
    assert run.metrics["miou"] == pytest.approx(
        max(m["metrics"]["miou"] for m in record["milestones"]), abs=0.01
    )
    assert foveal.evaluate(run.path, masks, split="val").metrics == pytest.approx(run.metrics, abs=0.005)
    assert f"{run.metrics['miou']:.3f}" in run.report.read_text("utf-8")
    for size in [(333, 97), (1201, 1600)]:
        assert foveal.load(run.path)(draw_arrows(0, size)[0]).mask.shape == size[::-1]


@pytest.fixture
def few(tmp_path):
    return write_arrow_masks(tmp_path / "few", {"train": 6, "val": 3})


@pytest.mark.parametrize("model", OPTIONS)
def test_corrupt_pictures_and_masks_that_are_all_ignored_do_not_stop_a_run(few, tmp_path, model):
    for path in (few / "train" / "images" / "1.jpg", few / "val" / "images" / "7.jpg"):
        path.write_bytes(path.read_bytes()[:2000])
    Image.new("L", (240, 180), IGNORED).save(few / "train" / "masks" / "0.png")
    run = foveal.train(few, model=model, epochs=4, size=112, out=tmp_path / "run", quiet=True)
    record = json.loads((run.path / "run.json").read_text())
    assert (record["training_pictures"], record["validation_pictures"]) == (5, 2)
    assert np.isfinite([list(each["losses"].values()) for each in record["milestones"]]).all()


def test_the_seed_decides_the_weights(few, tmp_path):
    runs = [
        foveal.train(few, model="fast", epochs=4, size=112, seed=seed, out=tmp_path / name, quiet=True)
        for name, seed in {"first": 0, "again": 0, "other": 1}.items()
    ]
    first, again, other = (digest(run.path / "weights.safetensors") for run in runs)
    assert first == again != other


def test_with_no_model_named_and_no_time_one_is_chosen_and_explained(few, tmp_path):
    run = foveal.train(few, minutes=0.001, out=tmp_path / "run", quiet=True)
    assert "px of detail" in json.loads((run.path / "run.json").read_text())["choices"][0]
    assert foveal.load(run.path).classes == ("background", *CLASSES)


def test_a_value_ignored_in_training_is_ignored_in_scoring(few, tmp_path):
    run = foveal.train(few, model="fcn", epochs=1, ignore=("3",), out=tmp_path / "run", quiet=True)
    result = foveal.evaluate(run.path, few)
    assert set(result.classes) == {"background", "left", "right"}
    assert result.problems == ("3: ignored in the masks, as in training",)


def test_masks_that_are_all_background_are_refused(few, tmp_path):
    for path in (few / "train" / "masks").iterdir():
        Image.open(path).point(lambda _: 0).save(path)
    with pytest.raises(foveal.FovealError, match="no labelled object"):
        foveal.train(few, out=tmp_path / "run")


def test_depth_is_refused_for_a_model_that_has_none(few):
    with pytest.raises(foveal.FovealError, match="fcn"):
        foveal.train(few, model="fast", depth=3)
