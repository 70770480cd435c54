"""What training does differently for each task, and the models that can learn it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foveal.data import Sample
from foveal.evaluation.protocols import PROTOCOLS, Scorer
from foveal.report import Review
from foveal.report.detection import review_detector
from foveal.report.page import METRICS
from foveal.report.segmentation import review_segmenter


@dataclass(frozen=True)
class Task:
    recipes: Mapping[str, str]
    """By model name, `module:class` of its `Lesson`."""
    choose: str
    """`module:function` that picks among them for a `Job`."""
    judged_by: tuple[str, ...]
    """The metrics that progress shows, and whose sum picks the checkpoint."""
    score: Scorer
    """Scores pairs of a sample and what was found in it, quickly enough to validate while learning."""
    review: Callable[[Sequence[Sample], Callable[[Sample], Any], Sequence[str]], Review]
    """Judges the finished model, given the samples, a way to run it on one, and its classes."""

    def merit(self, metrics: Mapping[str, float]) -> float:
        return sum(metrics[name] for name in self.judged_by)

    def headline(self, metrics: Mapping[str, float]) -> str:
        return "  ".join(f"{METRICS[name].label} {metrics[name]:.3f}" for name in self.judged_by)


TASKS = {
    "detect": Task(
        recipes={"accurate": "foveal.training.recipes.accurate_detector:AccurateDetector"},
        choose="foveal.training.choice:choose_detector",
        judged_by=("map50", "map"),
        score=PROTOCOLS["coco"].score,
        review=review_detector,
    ),
    "segment": Task(
        recipes={
            "accurate": "foveal.training.recipes.accurate_segmenter:AccurateSegmenter",
            "fast": "foveal.training.recipes.fast_segmenter:FastSegmenter",
            "fcn": "foveal.training.recipes.fcn_segmenter:FcnSegmenter",
        },
        choose="foveal.training.choice:choose_segmenter",
        judged_by=("miou",),
        score=PROTOCOLS["miou"].score,
        review=review_segmenter,
    ),
}
