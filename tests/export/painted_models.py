"""Small networks with set weights that tell green from blue, and labelled pictures for them."""

import json

import numpy as np
import onnx
from onnx import numpy_helper
from PIL import Image

from foveal.runtime.card import Card, Graph
from foveal.runtime.depth_encoding import DepthEncoding
from foveal.runtime.preprocessing import Preprocessing

CLASSES = ("green", "blue")
_GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
painted ({inputs}) => ({outputs}) {{
    {pixels}
    planes = Transpose<perm = [0, 3, 1, 2]>(pixels)
    [first] a = Conv(planes, w0)
    b = Relu(a)
    [second] c = Conv(b, w1)
    d = Relu(c)
    [third] e = Conv(d, w2)
    f = Relu(e)
    [last] maps = Conv(f, w3)
    {ending}
}}"""
_PICTURE = ("uint8[1, H, W, 3] picture", "pixels = Cast<to = 1>(picture)")
_DEPTH = (
    "float[1, H, W, 1] depth",
    "one = Constant<value = float {1}>() far = Sub(one, depth) pixels = Concat<axis = 3>(depth, depth, far)",
)
_BOXES = (
    "float[1, 1, 4] boxes, float[1, 1, 2] scores",
    """pooled = GlobalMaxPool(maps) flat = Flatten(pooled) axes = Constant<value = int64[1] {1}>()
    wide = Unsqueeze(flat, axes) scores = Softmax(wide)
    boxes = Constant<value = float[1, 1, 4] {0.25, 0.25, 0.75, 0.75}>()""",
)
_ENDINGS = {
    "classify": ("float[1, 2] logits", "pooled = GlobalAveragePool(maps) logits = Flatten(pooled)"),
    "segment": ("float[1, 3, H, W] logits", "logits = Identity(maps)"),
    "detect": _BOXES,
    "localize": _BOXES,
}


def write_model(folder, task, data, *, fragile=(), depth=False):
    """A `fragile` layer makes green and blue so faint beside red that 8 bits lose them."""
    (inputs, pixels), (outputs, ending) = _DEPTH if depth else _PICTURE, _ENDINGS[task]
    model = onnx.parser.parse_model(
        _GRAPH.format(inputs=inputs, pixels=pixels, outputs=outputs, ending=ending)
    )
    gains = np.array([(1, 1e-4, 1e-4) if layer in fragile else (1, 1, 1) for layer in range(-1, 4)])
    weights = [np.diag(step) for step in gains[1:] / gains[:-1]]
    if task != "segment":
        weights[3] = weights[3][1:] / 50
    for number, weight in enumerate(weights):
        model.graph.initializer.append(
            numpy_helper.from_array(np.float32(weight)[..., None, None], f"w{number}")
        )
    folder.mkdir()
    onnx.save(model, folder / "network.onnx")
    preprocessing = Preprocessing(32, 4, depth=DepthEncoding("nearness", (1, 2)) if depth else None)
    classes = ("background", *CLASSES) if task == "segment" else CLASSES
    Card(task, "fast", classes, preprocessing, (Graph("network.onnx", exact=True),), 0.5).write(folder)
    (folder / "run.json").write_text(json.dumps({"data": str(data), "settings": {"val": None}}))
    return folder


def write_data(root, task, *, depth=False, seed=0):
    """A green or blue square in the middle of red. In depth, green is near and blue far."""
    rng = np.random.default_rng(seed)
    for split, number in ((split, number) for split in ("train", "val", "test") for number in range(6)):
        kind, mask = number % 2, np.zeros((40, 48), np.uint8)
        mask[10:30, 12:36] = 1 + kind
        picture = 200 * np.eye(3, dtype=np.uint8)[mask] + rng.integers(0, 50, (40, 48, 3), np.uint8)
        if depth:
            picture = rng.integers(0, 50, (40, 40), np.uint16) + (1100, 1800)[kind]
        _save(
            picture,
            root / split / (CLASSES[kind] if task == "classify" else "images") / f"{split}{number}.png",
        )
        if task == "segment":
            _save(mask, root / split / "masks" / f"{split}{number}.png")
        elif task != "classify":
            (root / split / "labels").mkdir(exist_ok=True)
            (root / split / "labels" / f"{split}{number}.txt").write_text(f"{kind} 0.5 0.5 0.5 0.5")
    if task != "classify":
        (root / "classes.txt").write_text("\n".join(("background",) * (task == "segment") + CLASSES))
    return root


def _save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
