import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from foveal.evaluation.followme import SETS
from tests.runtime.colours import CLASSES, scene, write_segmenter

MASK, PICTURE = scene()


def save(path, array):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


@pytest.fixture(autouse=True)
def files(foveal, tmp_path):
    """A model, and Follow Me sets in which it takes the person for background."""
    write_segmenter(tmp_path / "model")
    for number, name in enumerate(["train", *(f"sample_evaluation_data/{name}" for name in SETS)]):
        seen = 255 * np.eye(3, dtype=np.uint8)[MASK & 2]
        save(f"drone/{name}/images/0_run1cam1_0000{number}.png", np.maximum(seen, number))
        save(f"drone/{name}/masks/0__mask_0000{number}.png", PICTURE)
    save("in/a.png", PICTURE)


def test_predict_writes_labels_that_check_reads_and_never_overwrites_them(foveal):
    assert foveal("predict", "model", "in", "--labels", "masks", "--out", "labelled")[0] == 0
    pixels = json.loads(foveal("check", "labelled", "--json")[1])["splits"]["all"]["pixels"]
    assert pixels == pytest.approx({"background": 1984, "person": 120, "hero": 200}, abs=25)
    assert foveal("predict", "model", "in", "--labels", "masks", "--out", "labelled")[0] == 2
    assert "--out" in foveal("predict", "model", "in", "--labels", "masks")[2]


@pytest.mark.parametrize("command", [("predict", "model", "in", "--labels"), ("convert", "drone", "--to")])
def test_an_unknown_format_is_refused_with_the_choices(foveal, command):
    status, _, message = foveal(*command, "yollo", "--out", "labelled")
    assert (status, Path("labelled").exists()) == (2, False)
    assert "yollo" in message
    assert "Choose from voc, yolo, coco, masks" in message


def test_eval_defaults_to_miou(foveal):
    result = json.loads(foveal("eval", "model", "drone", "--json")[1])
    assert (result["protocol"], result["images"]) == ("miou", 3)
    assert result["metrics"]["miou"] == pytest.approx((1984 / 2104 + 0 + 1) / 3)
    assert result["classes"]["hero"] == {"pixels": 600, "precision": 1, "recall": 1, "iou": 1}
    assert "miou 1.000" in foveal("eval", "model", "drone", "--ignore", "person")[1]


def test_eval_shows_followme_by_set_with_whole_counts(foveal):
    lines = foveal("eval", "model", "drone", "--protocol", "followme")[1].splitlines()
    assert lines[1].split()[2:] == ["0.000", "1.000", "1", "0", "0"]
    assert lines[-1].endswith("final_score 1.000  final_iou 1.000  weight 1.000")


def test_check_takes_a_task_and_classes_to_ignore(foveal):
    summary = json.loads(foveal("check", "drone", "--task", "segment", "--ignore", "person", "--json")[1])
    assert (summary["task"], summary["classes"]) == ("segment", ["background", "hero"])
    assert "8.68%" in foveal("check", "drone")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model drone --protocol coco", "Choose from miou, followme"),
        ("model drone --protocol followme --split train", "no pictures to score in following_images"),
        ("model drone --protocol followme --split all", "outside following_images"),
        ("pets drone --protocol followme", "scores the class hero"),
        ("pets drone", "the model knows background, cat, dog"),
    ],
)
def test_eval_refuses_before_it_runs_the_model(foveal, tmp_path, arguments, message):
    write_segmenter(tmp_path / "pets", ("background", "cat", "dog"))
    for graph in tmp_path.glob("*/network.onnx"):
        graph.write_text("never read")
    status, out, err = foveal("eval", *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_predict_gives_areas_a_drawing_and_a_mask(foveal):
    save("in/b.png", np.full((70, 30, 3), (255, 0, 0), np.uint8))
    lines = foveal("predict", "model", "in", "--out", "out", "--json")[1].splitlines()
    areas = [dict(zip(CLASSES, each, strict=True)) for each in ([1984, 120, 200], [2100, 0, 0])]
    assert [json.loads(line)["areas"] for line in lines] == areas
    mask = Image.open("out/masks/a.png")
    assert (mask.mode, Image.open("out/a.png").size) == ("P", (64, 36))
    np.testing.assert_array_equal(mask, MASK)
    assert Path("out/masks/classes.txt").read_text().split() == list(CLASSES)
    said = [line.partition(": ")[2] for line in foveal("predict", "model", "in")[1].splitlines()]
    assert said == ["8.68% hero, 5.21% person", "nothing"]


def test_predicted_masks_are_read_back_as_labels(foveal, tmp_path):
    foveal("predict", "model", "in", "--out", "out")
    (tmp_path / "set").mkdir()
    Path("in").rename("set/images")
    Path("out/masks").rename("set/masks")
    result = json.loads(foveal("eval", "model", "set", "--json")[1])
    assert (result["metrics"]["miou"], set(result["classes"])) == (1, set(CLASSES))


def test_masks_replace_only_masks_of_the_same_classes(foveal, tmp_path):
    save("in/a.jpg", PICTURE)
    save("in/masks-2/c.png", PICTURE)
    save("out/masks/a.png", MASK)
    write_segmenter(tmp_path / "pets", ("background", "cat", "dog"))
    for model in ("model", "model", "pets"):
        assert foveal("predict", model, "in", "--out", "out")[0] == 0
    assert Image.open("out/masks/a.png").mode == "L"
    written = {path.name: sorted(each.name for each in path.iterdir()) for path in Path("out").glob("masks*")}
    own = ["a-2.png", "a.png", "classes.txt", "masks-2"]
    assert written == {"masks": ["a.png"], "masks-2": ["c.png"], "masks-3": own, "masks-4": own}
