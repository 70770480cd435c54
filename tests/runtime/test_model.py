import json
import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import foveal
from foveal.core.boxes import iou
from tests.arrows import draw_arrows


@pytest.fixture(scope="module")
def model(run):
    return foveal.load(run.path)


@pytest.mark.parametrize("size", [(240, 180), (180, 240), (2000, 1500), (120, 90)])
def test_boxes_land_on_the_objects_at_any_picture_size(model, size):
    image, boxes, labels = draw_arrows(1000, size)
    found = model(image)
    overlaps = iou(boxes, found.boxes)
    assert overlaps.max(axis=1).min() > 0.7
    assert found.labels[overlaps.argmax(axis=1)].tolist() == labels
    assert len(found) == 3


def test_a_path_an_image_an_array_and_a_batch_give_the_same(model, tmp_path):
    image, _, _ = draw_arrows(1001)
    image.save(path := tmp_path / "a.png")
    (batched,) = model.predict([path])
    for found in (model(image), model(np.array(image)), model(str(path))):
        np.testing.assert_allclose(found.boxes, batched.found.boxes, atol=0.5)
        assert found.labels.tolist() == batched.found.labels.tolist()


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (300, 200)])
def test_a_blank_picture_of_any_shape_has_nothing_in_it(model, shape):
    assert len(model(np.full(shape, 170, np.uint8))) == 0


def test_prediction_and_evaluation_import_no_torch_and_open_no_connection(run, arrows):
    script = f"""
import sys
sys.modules["torch"] = None
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import foveal
print(foveal.evaluate({str(run.path)!r}, {str(arrows)!r}).images)
"""
    # OpenVINO sends nothing when `CI` is set, which would hide a fault here.
    environment = {
        name: value for name, value in os.environ.items() if name != "CI" and "TELEMETRY" not in name
    }
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("16\n", "")


def edit_card(**changes):
    def edit(folder):
        card = folder / "model.json"
        card.write_text(json.dumps(json.loads(card.read_text()) | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda folder: (folder / "model.json").unlink(), "not a Foveal model"),
        (lambda folder: (folder / "model.json").write_text("[1"), "not a Foveal model"),
        (lambda folder: (folder / "backbone.onnx").unlink(), r"backbone\.onnx: is missing"),
        (lambda folder: os.truncate(folder / "network.onnx", 999), r"network\.onnx: is not a whole"),
        (edit_card(format_version=99), "Upgrade Foveal"),
        (edit_card(task="smell"), "Upgrade Foveal"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(run, tmp_path, damage, message):
    damage(folder := shutil.copytree(run.path, tmp_path / "copy"))
    with pytest.raises(foveal.FovealError, match=message):
        foveal.load(folder)(np.zeros((9, 9, 3), np.uint8))


def test_a_pickle_is_refused_unopened(tmp_path):
    class Touch:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "opened"),)

    (tmp_path / "best.pt").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(foveal.FovealError, match=r"best\.pt: is not a Foveal model"):
        foveal.load(tmp_path / "best.pt")
    assert not (tmp_path / "opened").exists()
