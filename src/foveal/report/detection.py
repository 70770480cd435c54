"""A detector's sections: each class's scores, what is mistaken for what, and the best and worst pictures."""

from collections.abc import Callable, Sequence

import numpy as np

from foveal.core.drawing import draw_boxes
from foveal.core.results import Detections
from foveal.data.dataset import Sample
from foveal.evaluation.coco import score_coco
from foveal.evaluation.matching import FALSE_ALARM, Tally, best_threshold, confusion, match, missed, tally
from foveal.evaluation.scores import RECALLS, ClassScore, Scores
from foveal.report.confusions import confusion_section
from foveal.report.gallery import Example, Standing, galleries, thumbnail
from foveal.report.markup import FEW_OBJECTS, Review, Section, render

_GALLERY_LEAD = "Shaded boxes are mistakes: missed objects in the truth, false detections in the prediction."


def review_detector(
    samples: Sequence[Sample], look: Callable[[Sample], Detections], classes: Sequence[str]
) -> Review:
    """`look` gives detections at every score."""
    truth, found = [sample.objects for sample in samples], [look(sample) for sample in samples]
    scores, threshold = score_coco(truth, found), best_threshold(truth, found)
    return Review(scores.metrics, threshold, detection_sections(samples, found, scores, threshold, classes))


def detection_sections(
    samples: Sequence[Sample],
    found: Sequence[Detections],
    scores: Scores[ClassScore],
    threshold: float,
    classes: Sequence[str],
) -> list[Section]:
    """`found` has detections at every score; counts and drawings use those from `threshold` up."""
    truth = [sample.objects for sample in samples]
    kept = [detections.above(threshold) for detections in found]
    seen = {name for each in (*truth, *kept) for name in each.labels.tolist()}
    names = [*classes, *sorted(seen.difference(classes))]
    counts = confusion(truth, kept, names)
    right = counts.diagonal()
    columns = np.column_stack([right, counts.sum(axis=0) - right, counts.sum(axis=1) - right])[:-1]
    tallies = {name: Tally(*row) for name, row in zip(names, columns.tolist(), strict=True)}
    standings = [Standing(each.quality, each.right, each.mistakes) for each in map(tally, truth, kept)]
    return [
        _class_section(scores, tallies, threshold),
        confusion_section("detection_confusion.html", counts, names, threshold=threshold),
        *galleries(standings, lambda row: _example(samples[row], kept[row], names), _GALLERY_LEAD, names),
    ]


def _class_section(scores: Scores[ClassScore], tallies: dict[str, Tally], threshold: float) -> Section:
    body = render(
        "detection_classes.html",
        ranking=sorted(scores.classes.items(), key=lambda item: -item[1].ap50),
        unscored=[name for name in tallies if name not in scores.classes],
        tallies=tallies,
        total=sum(tallies.values(), Tally()),
        threshold=threshold,
        recalls=RECALLS,
        few=FEW_OBJECTS,
    )
    return Section("Classes", body)


def _example(sample: Sample, found: Detections, names: Sequence[str]) -> Example:
    (picture, scale), truth = thumbnail(sample), sample.objects
    rows, counts = match(truth, found), tally(truth, found)
    labels, guesses, false = truth.boxes * scale, found.boxes * scale, rows == FALSE_ALARM
    views = {
        "Truth": draw_boxes(picture, labels, truth.labels, classes=names, shaded=missed(truth, rows)),
        "Prediction": draw_boxes(picture, guesses, found.labels, found.scores, classes=names, shaded=false),
    }
    verdict = f"{counts.right} found · {counts.missed} missed · {counts.false} false"
    return Example(sample.path.name, verdict, views)
