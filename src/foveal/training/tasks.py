"""What training does differently for each task, and the models that can learn it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from foveal.core.depth import Sense
from foveal.data import Sample
from foveal.evaluation.protocols import PROTOCOLS, Protocol
from foveal.report import Review
from foveal.report.classification import review_classifier, review_localizer
from foveal.report.detection import review_detector
from foveal.report.page import METRICS
from foveal.report.segmentation import review_segmenter
from foveal.training.examples.subjects import (
    BoxSubjects,
    LargestSubject,
    MaskSubjects,
    Subjects,
)


@dataclass(frozen=True)
class Recipe:
    """A model, and what can be asked of it. None of this needs torch."""

    name: str
    """`module:class` of its `Lesson`, in `recipes`."""
    takes: tuple[str, ...] = ()
    """The settings that only some models have."""
    losses: tuple[str, ...] = ("cross_entropy", "weighted", "focal")
    senses: tuple[Sense, ...] = ("colour", "depth")
    sizes_px: tuple[int, int] = (112, 1400)

    @property
    def lesson(self) -> str:
        return f"foveal.training.recipes.{self.name}"


@dataclass(frozen=True)
class Task:
    recipes: Mapping[str, Recipe]
    choose: str
    """`module:function` that picks among them for a `Job`."""
    protocol: Protocol
    """Validates while learning. The mean of the metrics that it judges by picks the checkpoint."""
    review: Callable[[Sequence[Sample], Callable[[Sample], Any], Sequence[str]], Review]
    """Judges the finished model, given the samples, a way to run it on one, and its classes."""
    subjects: Callable[[Sequence[str]], Subjects] = lambda _: BoxSubjects()
    """From the run's classes, for the recipes that cut views around things."""

    def merit(self, metrics: Mapping[str, float]) -> float:
        return fmean(metrics[name] for name in self.protocol.judged_by)

    def headline(self, metrics: Mapping[str, float]) -> str:
        return "  ".join(f"{METRICS[name].label} {metrics[name]:.3f}" for name in self.protocol.judged_by)


_CLASSIFIER_PX = (32, 448)
_BY_DETAIL = "foveal.training.choice:choose_by_detail"
_DETECTORS = {
    "accurate": Recipe("accurate_detector:AccurateDetector", ("fps",)),
    "fast": Recipe("fast_detector:FastDetector", ("fps",)),
}
_CLASSIC = ("backbone", "dropout")

TASKS = {
    "classify": Task(
        recipes={
            "accurate": Recipe(
                "accurate_classifier:AccurateClassifier", ("fps", "loss"), sizes_px=_CLASSIFIER_PX
            ),
            "fast": Recipe("fast_classifier:FastClassifier", ("fps", "loss"), sizes_px=_CLASSIFIER_PX),
            "pcrn": Recipe(
                "primitives:Pcrn", ("backbone", "loss"), senses=("depth",), sizes_px=_CLASSIFIER_PX
            ),
            "primalnet": Recipe(
                "primitives:PrimalNet",
                ("backbone", "loss", "degree"),
                senses=("depth",),
                sizes_px=_CLASSIFIER_PX,
            ),
            "bare": Recipe(
                "primitives:Bare", ("backbone", "loss"), senses=("depth",), sizes_px=_CLASSIFIER_PX
            ),
        },
        choose="foveal.training.choice:choose_classifier",
        protocol=PROTOCOLS["accuracy"],
        review=review_classifier,
    ),
    "localize": Task(
        recipes=_DETECTORS | {"sodnet": Recipe("sodnet:SodNetLocalizer", _CLASSIC, sizes_px=(224, 224))},
        choose=_BY_DETAIL,
        subjects=lambda _: LargestSubject(),
        protocol=PROTOCOLS["largest"],
        review=review_localizer,
    ),
    "detect": Task(
        recipes=_DETECTORS
        | {
            "ssdnet": Recipe(
                "ssdnet:SsdNetDetector", (*_CLASSIC, "loss"), ("cross_entropy", "focal"), sizes_px=(224, 224)
            ),
            "ssd300": Recipe("ssd300:Ssd300Detector", _CLASSIC, sizes_px=(300, 300)),
        },
        choose=_BY_DETAIL,
        protocol=PROTOCOLS["coco"],
        review=review_detector,
    ),
    "segment": Task(
        recipes={
            "accurate": Recipe("accurate_segmenter:AccurateSegmenter", ("fps",)),
            "fast": Recipe("fast_segmenter:FastSegmenter", ("fps",)),
            "fcn": Recipe("fcn_segmenter:FcnSegmenter", ("depth", "width")),
        },
        choose=_BY_DETAIL,
        subjects=MaskSubjects,
        protocol=PROTOCOLS["miou"],
        review=review_segmenter,
    ),
}
MODEL_SETTINGS = frozenset(
    name for task in TASKS.values() for each in task.recipes.values() for name in each.takes
)
