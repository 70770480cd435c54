"""The best and the worst pictures, for any task."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from foveal.core.pictures import Picture, read_picture
from foveal.data import Sample
from foveal.report.markup import Section, render

_PICTURES_SHOWN = 3
_PICTURE_SIDE_PX = 640


class Standing(NamedTuple):
    """How a picture fared. One of the best has something right, and one of the worst a mistake."""

    quality: float
    right: int
    mistakes: int


@dataclass(frozen=True, eq=False)
class Example:
    """Drawings of one picture by title, and the classes whose colours need a legend."""

    name: str
    verdict: str
    views: dict[str, Picture]
    legend: Sequence[str] = ()


def galleries(
    standings: Sequence[Standing], example: Callable[[int], Example], lead: str, names: Sequence[str]
) -> list[Section]:
    """`example` draws the picture at a row of `standings`, in the colours of `names`."""
    ranking = sorted(range(len(standings)), key=lambda row: -standings[row].quality)
    best = [row for row in ranking[: (len(ranking) + 1) // 2] if standings[row].right][:_PICTURES_SHOWN]
    worst = [row for row in ranking[::-1] if standings[row].mistakes and row not in best][:_PICTURES_SHOWN]
    with ThreadPoolExecutor() as pool:  # decoding large photographs is most of a report's time
        drawn = {
            title: pool.map(example, rows)
            for title, rows in {"Best pictures": best, "Worst pictures": worst}.items()
            if rows
        }
        return [
            Section(title, render("gallery.html", lead=lead, examples=list(examples), names=names))
            for title, examples in drawn.items()
        ]


def thumbnail(sample: Sample) -> tuple[Picture, float]:
    """The picture at the size that the page shows, and its pixels to one of the original's."""
    scale = _PICTURE_SIDE_PX / max(sample.size)
    size = sample.size.scaled(scale)
    image = Image.fromarray(read_picture(sample.path, scale=scale))
    return np.asarray(image.resize(size, reducing_gap=2)), scale
