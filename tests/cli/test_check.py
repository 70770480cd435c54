import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from foveal.runtime.card import Card, Graph
from foveal.runtime.preprocessing import Preprocessing
from tests.data.sets import labelled, mask, write
from tests.runtime.colours import CLASSES, scene, write_segmenter

MEAN_COLOUR = """
<ir_version: 8, opset_import: ["": 17]>
mean (uint8[1, H, W, 3] picture) => (float[1, 3] logits) {
    values = Cast<to = 1>(picture)
    logits = ReduceMean<axes = [1, 2], keepdims = 0>(values)
}"""


@pytest.fixture
def drone(foveal):
    """Three masks, of which the second lacks its hero."""
    pixels, picture = scene()
    for row in range(3):
        Image.fromarray(picture).save(write(Path(f"drone/images/{row}.png")))
        mask(Path(f"drone/masks/{row}.png"), np.where((pixels == 2) & (row == 1), 0, pixels))
    write(Path("drone/classes.txt"), "\n".join(CLASSES))
    write_segmenter(Path("model"))


def test_a_model_ranks_labels_in_json_terminal_and_page(foveal, drone):
    status, out, _ = foveal("check", "drone", "--model", "model", "--json", "--out", "pages")
    (suspect,) = json.loads(out)["suspects"]
    assert (status, suspect["kind"], suspect["suggested"]) == (0, "missing", "hero")
    assert (Path(suspect["path"]).name, suspect["box"]) == ("1.png", [40, 10, 50, 30])
    assert "hero is seen where none is labelled" in Path("pages/check.html").read_text("utf-8")
    text = foveal("check", "drone", "--model", "model")[1]
    assert "1.png: hero is seen where none is labelled at 40, 10, 50, 30" in text
    assert "suspects" not in json.loads(foveal("check", "drone", "--json")[1])


def test_a_classifier_finds_the_picture_in_the_wrong_folder(foveal):
    onnx.save(onnx.parser.parse_model(MEAN_COLOUR), write(Path("model/network.onnx")))
    graphs = (Graph("network.onnx", exact=True),)
    Card("classify", "fast", ("red", "green", "blue"), Preprocessing(16, 4), graphs, 0).write(Path("model"))
    for place in ("red/red", "red/blue", "green/green", "black/black"):
        Image.new("RGB", (20, 20), Path(place).name).save(write(Path(f"set/{place}.png")))
    summary = json.loads(foveal("check", "set", "--model", "model", "--json", "--out", "page.html")[1])
    assert [(each["label"], each["suggested"]) for each in summary["suspects"]] == [("red", "blue")]
    assert "doesn't know black" in summary["problems"][0]["message"]
    assert "red looks like blue" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("drone --out drone/page.html", "inside the data"),
        ("drone/masks --out drone", "inside the data"),
        ("drone --out link/new/page.html", "inside the data"),
        ("drone --out mine.html", "didn't write it"),
        ("drone --out model/model.json", "no HTML page"),
        ("drone --model model --task detect", "a model for the segment task"),
        ("drone --model pets", "none of the data's classes"),
    ],
)
def test_refusals(foveal, drone, arguments, message):
    Path("link").symlink_to("drone")
    write(Path("mine.html"), "mine")
    write_segmenter(Path("pets"), ("background", "cat", "dog"))
    status, _, err = foveal("check", *arguments.split())
    assert (status, message in err) == (2, True)
    assert Path("mine.html").read_text() == "mine"
    assert not list(Path("drone").rglob("*.html"))


def test_not_decoding_passes_a_truncated_picture_and_the_page_is_written_again(foveal):
    labelled(Path("set/a.jpg"))
    write(Path("set/b.jpg"), labelled(Path("set/b.jpg")).read_bytes()[:-400])
    assert foveal("check", "set", "--no-decode", "--out", "page.html")[0] == 0
    assert "1 could not be drawn" in Path("page.html").read_text("utf-8")
    assert foveal("check", "set", "--out", "page.html")[0] == 1
    assert "truncated" in Path("page.html").read_text("utf-8")
