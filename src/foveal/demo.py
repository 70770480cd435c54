"""The whole product on scenes that it generates: draw them, train, and score on scenes it has not seen."""

import time
from dataclasses import dataclass
from pathlib import Path

from foveal import sim
from foveal.core.parallel import cores, map_ahead
from foveal.core.pictures import Size, write_picture
from foveal.data import Sample, write_yolo
from foveal.evaluation.evaluate import Evaluation, evaluate
from foveal.training.folder import new_run_folder
from foveal.training.run import Run, require_training_packages, train
from foveal.training.settings import Settings

_SCENES = {"train": 300, "val": 40, "test": 40}
# Scoring the test scenes, as a share of the time spent drawing all of them. Both scale with the processor.
_SCORING_SHARE = 1.2
_SLACK_S = 4.0


@dataclass(frozen=True)
class Demo:
    run: Run
    test: Evaluation


def demo(out: Path | None, minutes: float, scenes: dict[str, int] = _SCENES) -> Demo:
    """Write `scenes/` and the run, `detector/`, in a new folder, in `minutes` all told."""
    start, allowed_s = time.monotonic(), Settings(minutes=minutes).seconds
    require_training_packages()
    with new_run_folder(out, "demo") as folder:
        generate(folder / "scenes", scenes)
        drawing_s = time.monotonic() - start
        training_s = allowed_s - (1 + _SCORING_SHARE) * drawing_s - _SLACK_S
        run = train(folder / "scenes", out=folder / "detector", minutes=max(training_s, 1) / 60)
        return Demo(run, evaluate(run.path, folder / "scenes"))


def generate(root: Path, counts: dict[str, int]) -> None:
    """A YOLO data set with so many scenes in each split, and no scene in two."""

    def draw(scene: tuple[int, str]) -> tuple[str, Sample]:
        seed, split = scene
        frame, path = sim.random_frame(seed), root / "images" / split / f"{seed:04}.jpg"
        write_picture(path, frame.picture)
        return split, Sample(path, Size.of(frame.picture), frame.objects)

    splits: dict[str, list[Sample]] = {split: [] for split in counts}
    scenes = enumerate(split for split, count in counts.items() for _ in range(count))
    for split, sample in map_ahead(draw, scenes, min(cores(), 4)):
        splits[split].append(sample)
    write_yolo(root, sim.CLASSES, splits)
