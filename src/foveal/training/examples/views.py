"""Training views: the windows of the training pictures that the backbone is run on.

A view is at the scale that prediction uses, give or take a zoom. Where that makes a picture large, the
view is a crop around an object, since the rest would mostly be background.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from foveal.core.boxes import Floats, area, clip, sides
from foveal.core.masks import IGNORED, Mask
from foveal.core.pictures import Picture, Size, read_picture
from foveal.core.results import Objects
from foveal.data import Sample
from foveal.runtime.preprocessing import Preprocessing, resize
from foveal.training.examples.jitter import Light, zoomed
from foveal.training.examples.orders import one_round
from foveal.training.examples.subjects import Subjects

CROP_PX = 336
LARGEST_WHOLE_PX = 392
_BACKGROUND_SHARE = 0.2
_LEAST_VISIBLE = 0.3
_PROPORTION_STEP = 4 / 3
PADDING = (124, 116, 104)


@dataclass(frozen=True, eq=False)
class View:
    """`window` is a box in the picture's pixels, which may reach past its edges, to be shown at `size`."""

    sample: Sample
    window: tuple[float, float, float, float]
    size: Size
    mirrored: bool = False
    light: Light = field(default_factory=Light)

    def render(self) -> Picture:
        scale = max(np.divide(self.size, sides(np.array([self.window]))[0]))
        picture = read_picture(self.sample.path, scale=min(1, scale))
        # The whole picture lands on whole pixels of the view, exactly where `objects` expects it.
        x0, y0, x1, y1 = self._placement()
        scaled = resize(picture, Size(x1 - x0, y1 - y0))
        shown = scaled[max(-y0, 0) : self.size.height - y0, max(-x0, 0) : self.size.width - x0]
        margins = (max(y0, 0), max(self.size.height - y1, 0), max(x0, 0), max(self.size.width - x1, 0))
        view = cv2.copyMakeBorder(self.light.shine(shown), *margins, cv2.BORDER_CONSTANT, value=PADDING)
        return np.ascontiguousarray(view[:, ::-1] if self.mirrored else view, np.uint8)

    def objects(self) -> Objects:
        """In the view's pixels."""
        x0, y0, x1, y1 = self._placement()
        scale = np.divide((x1 - x0, y1 - y0), self.sample.size)
        objects = placed(self.sample.objects, scale, np.array([x0, y0], float), self.size)
        return mirror(objects, self.size.width) if self.mirrored else objects

    def mask(self, whole: Mask, stride: int) -> Mask:
        """The class at the centre of each cell of `stride` pixels, given the picture's mask at any size."""
        x0, y0, x1, y1 = self._placement()
        centres = [(np.arange(side // stride) + 0.5) * stride for side in self.size]
        columns = np.floor((centres[0] - x0) * whole.shape[1] / (x1 - x0)).clip(-1, whole.shape[1])
        rows = np.floor((centres[1] - y0) * whole.shape[0] / (y1 - y0)).clip(-1, whole.shape[0])
        framed = cv2.copyMakeBorder(whole, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=IGNORED)
        columns = columns[::-1] if self.mirrored else columns
        return np.asarray(framed[rows.astype(int) + 1][:, columns.astype(int) + 1], np.uint8)

    def _placement(self) -> tuple[int, int, int, int]:
        """The picture's corners in the view's pixels."""
        left, top, right, bottom = self.window
        across, down = self.size.width / (right - left), self.size.height / (bottom - top)
        x0, y0 = round(-left * across), round(-top * down)
        width, height = self.sample.size
        return x0, y0, x0 + max(1, round(width * across)), y0 + max(1, round(height * down))


def read_reduced(sample: Sample, scale: float) -> Picture:
    """At `scale`, unless that would enlarge it."""
    scale = min(scale, 1)
    return resize(read_picture(sample.path, scale=scale), sample.size.scaled(scale))


def placed(objects: Objects, scale: Floats, shift: Floats, size: Size) -> Objects:
    """Scaled, shifted and cut to a view. An object that is mostly cut off is marked difficult."""
    whole = objects.boxes * np.tile(scale, 2) + np.tile(shift, 2)
    boxes = clip(whole, width=size.width, height=size.height)
    visible = area(boxes) / area(whole)
    difficult = objects.difficult | (visible < _LEAST_VISIBLE)
    return Objects.of(boxes, objects.labels, difficult=difficult, crowd=objects.crowd)[visible > 0]


def mirror(objects: Objects, width: int) -> Objects:
    return replace(objects, boxes=objects.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0))


def whole_view(sample: Sample, preprocessing: Preprocessing) -> View:
    """The picture as prediction sees it."""
    return View(sample, (0, 0, *sample.size), preprocessing.input_size(sample.size))


def draw_views(
    samples: Sequence[Sample], subjects: Subjects, preprocessing: Preprocessing, seed: int
) -> Iterator[View]:
    """Endless views, the same for the same seed, and as good as any others wherever the reader stops.

    Every picture comes once before any comes twice. Pictures with many or rare objects come first, and
    then more often. Every second round is mirrored.
    """
    rng = np.random.default_rng(seed)
    labels = [subjects.listed(sample).labels for sample in samples]
    counts = Counter(label for each in labels for label in each)
    rarities = [np.array([counts[label] ** -0.5 for label in each]) for each in labels]
    worth = np.array([rarity.sum() for rarity in rarities])
    weights = np.sqrt(worth + 0.1 * worth.mean())
    weights /= weights.sum()
    for index in rng.choice(len(samples), len(samples), replace=False, p=weights):
        yield _draw(samples[index], subjects, rarities[index], preprocessing, 0, rng)
    visits = np.zeros(len(samples), int)
    while True:
        for index in one_round(weights, rng):
            visits[index] += 1
            yield _draw(samples[index], subjects, rarities[index], preprocessing, visits[index], rng)


def _draw(
    sample: Sample,
    subjects: Subjects,
    rarity: Floats,
    preprocessing: Preprocessing,
    visit: int,
    rng: np.random.Generator,
) -> View:
    extent, scale = np.array(sample.size, float), preprocessing.scale(sample.size)
    anchor = None
    if rarity.any() and rng.random() > _BACKGROUND_SHARE:
        anchor = subjects.box(sample, rng.choice(len(rarity), p=rarity / rarity.sum()), rng)

    # No crop could teach an object that is larger than a crop.
    too_large = anchor is not None and sides(anchor[None]).max() * scale > CROP_PX
    if preprocessing.size_px <= LARGEST_WHOLE_PX or too_large:
        size = preprocessing.input_size(_usual_proportions(sample.size))
        if visit == 0:
            return View(sample, (0, 0, *sample.size), size)
        span = extent
    else:
        size, span = Size(CROP_PX, CROP_PX), np.full(2, CROP_PX / scale)

    span = zoomed(span, rng)
    slack = extent - span
    corner = slack * rng.random(2)
    if anchor is not None:
        near_anchor = (anchor[:2] + anchor[2:] - span) / 2 + rng.uniform(-0.4, 0.4, 2) * span
        corner = np.where(slack > 0, near_anchor.clip(0, slack), corner)
    (left, top), (right, bottom) = corner.tolist(), (corner + span).tolist()
    return View(sample, (left, top, right, bottom), size, bool(visit % 2), Light.draw(rng))


def _usual_proportions(size: Size) -> Size:
    """The nearest of 1:1, 4:3, 16:9 and so on, so that views come in few shapes and fill batches."""
    ratio = _PROPORTION_STEP ** round(math.log(size.width / size.height, _PROPORTION_STEP))
    return Size(max(1, round(9000 * ratio)), 9000)
