"""Export YOLO26n as Ultralytics does, for each engine and precision.

This runs in an environment of its own, since Ultralytics is under the AGPL. It imports nothing of Foveal's.
The network is built from its description: the values of weights don't change how long it takes.
"""

import os
import shutil
import sys
from pathlib import Path

CALIBRATION_PICTURES = 4
EXPORTS = {
    "onnxruntime-float32.onnx": {"format": "onnx"},
    "onnxruntime-int8.onnx": {"format": "onnx", "quantize": 8},
    "openvino-float32": {"format": "openvino"},
    "openvino-int8": {"format": "openvino", "quantize": 8},
}


def main(classes: int, out: Path) -> None:
    (work := out / "work" / "settings").mkdir(parents=True, exist_ok=True)
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(work))
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1")
    os.chdir(work.parent)
    import torch
    import ultralytics

    for font in ("Arial.ttf", "Arial.Unicode.ttf"):  # it would download them
        (ultralytics.utils.USER_CONFIG_DIR / font).touch()
    torch.manual_seed(0)
    model = ultralytics.YOLO("yolo26n.yaml")
    network = ultralytics.nn.tasks.DetectionModel("yolo26n.yaml", nc=classes, verbose=False)
    network.args, network.task, model.model = model.model.args, "detect", network
    # With its batch norms unset, an untrained network's activations fade to nothing, which int8 can't range.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.rand(2, 3, 320, 320))
    data = write_noise(classes)
    for name, options in EXPORTS.items():
        if not (out / name).exists():
            calibration = {"data": data} if "quantize" in options else {}
            # The shape is left open here, and fixed when the graph is compiled.
            shutil.move(
                model.export(imgsz=320, dynamic=True, nms=False, **options, **calibration), out / name
            )
    (out / "version.txt").write_text(ultralytics.__version__)


def write_noise(classes: int) -> str:
    import numpy as np
    from PIL import Image

    for folder in ("images", "labels"):
        Path(folder).mkdir(exist_ok=True)
    for number in range(CALIBRATION_PICTURES):
        noise = np.random.default_rng(number).integers(0, 256, (320, 320, 3), np.uint8)
        Image.fromarray(noise).save(f"images/{number}.png")
        Path(f"labels/{number}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    Path("data.yaml").write_text(f"path: {Path.cwd()}\ntrain: images\nval: images\nnc: {classes}\n")
    return str(Path("data.yaml").resolve())


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]).resolve())
