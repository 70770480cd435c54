"""The best and the worst pictures, for any task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from foveal.core.parallel import cores, map_ahead
from foveal.core.pictures import Picture
from foveal.data import Sample
from foveal.data.previews import preview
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
    # Decoding large photographs is most of a report's time.
    drawn = list(map_ahead(example, [*best, *worst], cores()))
    return [
        Section(title, render("gallery.html", lead=lead, examples=examples, names=names))
        for title, examples in (("Best pictures", drawn[: len(best)]), ("Worst pictures", drawn[len(best) :]))
        if examples
    ]


def thumbnail(sample: Sample) -> tuple[Picture, float]:
    """The picture at the size that the page shows, and its pixels to one of the original's."""
    scale = _PICTURE_SIDE_PX / max(sample.size)
    return preview(sample, "colour", sample.size.scaled(scale)), scale
