"""A segmenter's sections: each class's IoU, confusions, recall by size, and the best and worst pictures."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from foveal.core.drawing import draw_regions
from foveal.core.masks import BACKGROUND, Segmentation
from foveal.core.parallel import map_ahead
from foveal.data import Sample
from foveal.evaluation.overlap import (
    SIZE_BINS_PX,
    Confusion,
    Outcome,
    Overlap,
    confusion,
    outcomes,
    score_confusions,
)
from foveal.evaluation.scores import Scores
from foveal.report.charts import Axis, Frame
from foveal.report.confusions import confusion_section
from foveal.report.gallery import Example, Standing, galleries, thumbnail
from foveal.report.markup import FEW_OBJECTS, Review, Section, render

_THREADS = 2  # one counts pixels while the other waits for the network
_SPECK_SHARE = 0.002
_GALLERY_LEAD = "Background and unlabelled pixels are left clear. A ring marks a tiny region."


def review_segmenter(
    samples: Sequence[Sample], look: Callable[[Sample], Segmentation], classes: Sequence[str]
) -> Review:
    """Keeps counts, not masks, so it looks again at the few pictures that it draws."""

    def measure(sample: Sample) -> tuple[Confusion, Counter[Outcome]]:
        truth, found = sample.segmentation(), look(sample)
        return confusion(truth, found), outcomes(truth, found)

    pixels: Confusion = Counter()
    objects: Counter[Outcome] = Counter()
    by_picture = []
    for its_pixels, its_objects in map_ahead(measure, samples, _THREADS):
        pixels.update(its_pixels)
        objects.update(its_objects)
        by_picture.append(score_confusions([its_pixels]))
    scores = score_confusions([pixels])
    names = list(dict.fromkeys([*classes, *scores.classes]))

    def example(row: int) -> Example:
        return _example(samples[row], look(samples[row]), by_picture[row], names)

    sections = [
        Section("Classes", render("segmentation_classes.html", scores=scores, names=names)),
        _confusion_section(pixels, [name for name in names if name in scores.classes]),
        *([_size_section(objects, names)] if objects else []),
        *galleries([_standing(each.classes) for each in by_picture], example, _GALLERY_LEAD, names),
    ]
    return Review(scores.metrics, 0.0, sections)


def _confusion_section(pixels: Confusion, names: Sequence[str]) -> Section:
    counts = np.array([pixels[true, said] for true in names for said in names], np.int64)
    return confusion_section("segmentation_confusion.html", counts.reshape(len(names), len(names)), names)


def _size_section(objects: Counter[Outcome], names: Sequence[str]) -> Section:
    met = {outcome.least_px for outcome in objects}
    bins = [least for least in SIZE_BINS_PX if min(met) <= least <= max(met)]

    def by_size(*labels: str) -> list[tuple[int, int]]:
        """Objects found, and all objects, in each bin."""
        counts = [
            [sum(objects[Outcome(label, least, found)] for label in labels) for found in (True, False)]
            for least in bins
        ]
        return [(found, found + missed) for found, missed in counts]

    labelled = {outcome.name for outcome in objects}
    sides = [f"{least**0.5:.0f}+" for least in bins]
    recall = Axis.spanning([1], shown="{:.0%}".format)
    body = render(
        "segmentation_sizes.html",
        frame=Frame("Recall against object size", Axis.of_places(sides, "Size in pixels"), recall),
        sides=sides,
        overall=by_size(*labelled),
        classes={name: by_size(name) for name in names if name in labelled},
        few=FEW_OBJECTS,
    )
    return Section("Object size", body)


def _standing(classes: dict[str, Overlap]) -> Standing:
    """The IoU of a speck is drawn towards a half, so that the galleries show what can be seen."""
    speck = 1 + _SPECK_SHARE * sum(each.pixels for each in classes.values())
    shown = [each for name, each in classes.items() if name != BACKGROUND]
    qualities = [(each.right + speck / 2) / (each.right + each.mistakes + speck) for each in shown]
    right, mistakes = sum(each.right for each in shown), sum(each.missed for each in classes.values())
    return Standing(fmean(qualities or [0.5]), right, mistakes)


def _example(sample: Sample, found: Segmentation, scores: Scores[Overlap], names: Sequence[str]) -> Example:
    picture, _ = thumbnail(sample)
    sides = {"Truth": sample.segmentation(), "Prediction": found}
    views = {side: draw_regions(picture, each, classes=names, legend=False) for side, each in sides.items()}
    drawn = {name for each in sides.values() for name in each.areas} - {BACKGROUND}
    verdict = "mIoU {miou:.3f} · {pixel_accuracy:.1%} of pixels right".format_map(scores.metrics)
    return Example(sample.path.name, verdict, {"Picture": picture, **views}, [n for n in names if n in drawn])
