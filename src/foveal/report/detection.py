"""A detector's sections: each class's scores, what is mistaken for what, and the best and worst pictures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foveal.core.drawing import draw_boxes
from foveal.core.pictures import Picture, read_picture
from foveal.core.results import Detections
from foveal.data.dataset import Sample
from foveal.evaluation.matching import FALSE_ALARM, Tally, confusion, match, missed, tally
from foveal.evaluation.scores import RECALLS, Scores
from foveal.report.markup import Section, render

FEW_OBJECTS = 10  # below this, one object moves a class's recall by more than a tenth
_MATRIX_CLASSES = 20
_MISTAKES_LISTED = 6
_PICTURES_SHOWN = 3
_PICTURE_SIDE_PX = 640


@dataclass(frozen=True, eq=False)
class _Example:
    name: str
    tally: Tally
    truth: Picture
    prediction: Picture


def detection_sections(
    samples: Sequence[Sample],
    found: Sequence[Detections],
    scores: Scores,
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
    return [
        _class_section(scores, tallies, threshold),
        _confusion_section(counts, tallies, threshold),
        *_picture_sections(samples, kept, names),
    ]


def _class_section(scores: Scores, tallies: dict[str, Tally], threshold: float) -> Section:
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


def _confusion_section(counts: NDArray[np.int64], tallies: dict[str, Tally], threshold: float) -> Section:
    troubled = np.argsort([-each.mistakes for each in tallies.values()], kind="stable")
    errors = counts - np.diag(counts.diagonal())
    cells = sorted(np.argwhere(errors).tolist(), key=lambda cell: -errors[cell[0], cell[1]])
    body = render(
        "detection_confusion.html",
        names=list(tallies),
        counts=counts.tolist(),
        shown=sorted(troubled[:_MATRIX_CLASSES].tolist()),
        commonest=cells[:_MISTAKES_LISTED],
        threshold=threshold,
    )
    return Section("Confusions", body)


def _picture_sections(
    samples: Sequence[Sample], kept: Sequence[Detections], names: Sequence[str]
) -> list[Section]:
    tallies = [tally(sample.objects, found) for sample, found in zip(samples, kept, strict=True)]
    ranking = sorted(range(len(samples)), key=lambda row: -tallies[row].quality)
    best = [row for row in ranking[: (len(ranking) + 1) // 2] if tallies[row].right][:_PICTURES_SHOWN]
    worst = [row for row in ranking[::-1] if tallies[row].mistakes and row not in best][:_PICTURES_SHOWN]
    with ThreadPoolExecutor() as pool:  # decoding large photographs is most of a report's time
        galleries = {
            title: pool.map(lambda row: _example(samples[row], kept[row], names), rows)
            for title, rows in {"Best pictures": best, "Worst pictures": worst}.items()
            if rows
        }
        return [
            Section(title, render("detection_pictures.html", examples=list(examples)))
            for title, examples in galleries.items()
        ]


def _example(sample: Sample, found: Detections, names: Sequence[str]) -> _Example:
    scale = _PICTURE_SIDE_PX / max(sample.size)
    size = (max(1, round(sample.size.width * scale)), max(1, round(sample.size.height * scale)))
    picture = np.asarray(Image.fromarray(read_picture(sample.path, scale=scale)).resize(size, reducing_gap=2))
    truth = sample.objects
    rows = match(truth, found)
    labels, guesses = truth.boxes * scale, found.boxes * scale
    return _Example(
        sample.path.name,
        tally(truth, found),
        draw_boxes(picture, labels, truth.labels, classes=names, shaded=missed(truth, rows)),
        draw_boxes(picture, guesses, found.labels, found.scores, classes=names, shaded=rows == FALSE_ALARM),
    )
