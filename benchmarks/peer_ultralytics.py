"""Train Ultralytics for a given time, and save what each epoch's weights predict.

This runs in an environment of its own, since Ultralytics is under the AGPL. It imports nothing of Foveal's.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(data: Path, weights: str, minutes: float, threads: int, out: Path) -> None:
    start = time.monotonic()
    (out / "settings").mkdir(parents=True)
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(out / "settings"))
    import torch
    import ultralytics

    # It would download a font, which only its plots use.
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):
        (ultralytics.utils.USER_CONFIG_DIR / font).touch()
    saved = []
    model = ultralytics.YOLO(weights)
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(threads))  # it leaves a core idle
    model.add_callback(
        "on_model_save", lambda trainer: saved.append((time.monotonic() - start, trainer.epoch))
    )
    model.train(
        data=data / "data.yaml",
        time=minutes / 60,
        device="cpu",
        val=False,
        plots=False,
        save_period=1,
        project=out,
        name="train",
    )

    checkpoints = []
    for seconds, epoch in saved:
        trained = ultralytics.YOLO(out / "train" / "weights" / f"epoch{epoch}.pt")
        trained.add_callback("on_predict_start", lambda _: torch.set_num_threads(threads))
        found = {
            Path(result.path).stem: result.boxes.data.tolist()
            for result in trained.predict(data / "images" / "val", conf=0.001, stream=True, verbose=False)
        }
        checkpoints.append({"seconds": seconds, "found": found})
    (out / "found.json").write_text(
        json.dumps({"version": ultralytics.__version__, "checkpoints": checkpoints})
    )


if __name__ == "__main__":
    data, weights, minutes, threads, out = sys.argv[1:]
    main(Path(data), weights, float(minutes), int(threads), Path(out))
