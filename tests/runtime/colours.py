"""A segmenter with nothing to learn: its logits are the picture's red, green and blue."""

import numpy as np
import onnx

from foveal.runtime.card import Card, Graph
from foveal.runtime.preprocessing import Preprocessing

CLASSES = ("background", "person", "hero")
_GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
colours (uint8[1, H, W, 3] picture) => (float[1, 3, H, W] logits) {
    values = Cast<to = 1>(picture)
    logits = Transpose<perm = [0, 3, 1, 2]>(values)
}"""


def card_for(classes, **fields):
    return Card("any", "any", tuple(classes), Preprocessing(48, 4), (), 0, **fields)


def write_segmenter(folder, classes=CLASSES):
    folder.mkdir()
    onnx.save(onnx.parser.parse_model(_GRAPH), folder / "network.onnx")
    graphs = (Graph("network.onnx", exact=True),)
    Card("segment", "fast", classes, Preprocessing(48, 4), graphs, 0).write(folder)
    return folder


def scene():
    """A mask of 64 x 36 with 120 pixels of person and 200 of hero, and the picture that gives it."""
    mask = np.zeros((36, 64), np.uint8)
    mask[4:16, 6:16], mask[10:30, 40:50] = 1, 2
    return mask, 255 * np.eye(3, dtype=np.uint8)[mask]
