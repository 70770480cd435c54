"""What training does differently for each task, and the models that can learn it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from foveal.core.results import Detections, Objects
from foveal.data import Sample
from foveal.evaluation.matching import best_threshold
from foveal.evaluation.scores import Scores
from foveal.report import Section
from foveal.report.detection import detection_sections
from foveal.report.page import METRICS


@dataclass(frozen=True)
class Task:
    recipes: Mapping[str, str]
    """By model name, `module:class` of its `Lesson`. The first is the default."""
    protocol: str
    judged_by: tuple[str, ...]
    """The metrics that progress shows, and whose sum picks the checkpoint."""
    threshold: Callable[[Sequence[Objects], Sequence[Detections]], float]
    sections: Callable[[Sequence[Sample], Sequence[Detections], Scores, float, Sequence[str]], list[Section]]

    def merit(self, metrics: Mapping[str, float]) -> float:
        return sum(metrics[name] for name in self.judged_by)

    def headline(self, metrics: Mapping[str, float]) -> str:
        return "  ".join(f"{METRICS[name].label} {metrics[name]:.3f}" for name in self.judged_by)


TASKS = {
    "detect": Task(
        recipes={"accurate": "foveal.training.recipes.accurate_detector:AccurateDetector"},
        protocol="coco",
        judged_by=("map50", "map"),
        threshold=best_threshold,
        sections=detection_sections,
    ),
}
