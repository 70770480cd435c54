"""Going through a set's masks once, to learn its classes and to fit each mask to its picture."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from foveal.core.errors import FovealError
from foveal.core.masks import IGNORED, Segmentation, resize_mask
from foveal.core.parallel import cores, map_ahead
from foveal.core.pictures import Size, picture_header, turn_upright
from foveal.core.results import Objects
from foveal.data.dataset import Sample
from foveal.data.findings import Findings
from foveal.data.folder import common_folder
from foveal.data.labelling import ClassList, Entry
from foveal.data.regions import blur
from foveal.data.regions.legend import Legend, name_values
from foveal.data.regions.values import WHITE, Value, as_colour, as_value, count_values, open_mask
from foveal.data.repair import same_proportions

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_BATCH = 32  # a small mask takes little longer to decode than to hand to a thread
_MANY_VALUES = 32
_NO_OBJECTS = Objects.of()
_LOSSLESS = "Export the masks as PNG, without smoothing"


@dataclass(eq=False, slots=True)
class MaskFile:
    """The regions of one picture, decoded whenever they are read."""

    decode: Callable[[], Image.Image]
    legend: Legend
    size: Size
    orientation: int
    """The picture's EXIF orientation, if the mask was drawn without it."""
    blurred: bool
    areas: Mapping[str, int] = field(default_factory=dict)

    def read(self) -> Segmentation:
        image = turn_upright(self.decode(), self.orientation)
        mask = blur.snap(image, self.legend.places) if self.blurred else self.legend.apply(image)
        return Segmentation(
            mask if image.size == self.size else resize_mask(mask, self.size), self.legend.classes
        )


@dataclass(slots=True)
class _Survey:
    """What is kept of a mask. The counts of a blurred one are only of the colours clear of its edges."""

    picture: Path
    source: Path
    decode: Callable[[], Image.Image]
    size: Size
    counts: Mapping[Value, int]
    palette: Mapping[Value, Value]
    blurred: bool
    bright: bool = False
    orientation: int = 1
    resized: bool = False
    warning: str = ""


def read_masks(
    entries: Mapping[Path, Entry], listed: ClassList | None, ignore: Collection[str], findings: Findings
) -> tuple[tuple[str, ...], dict[Path, Sample]]:
    """The set's classes and its usable pictures."""
    surveys = list(_each(lambda item: _survey(*item), list(entries.items()), findings))
    by_index = _settle_palettes(surveys, listed, findings)
    _find_smoothed([survey for survey in surveys if not (by_index and survey.palette)], listed)
    seen = _values(surveys, listed)
    if any(survey.blurred for survey in surveys) and not blur.can_snap(seen):
        for survey in filter(lambda survey: survey.blurred, surveys):
            findings.leave_out(_too_blurred(survey.source))
        surveys = [survey for survey in surveys if not survey.blurred]
        seen = _values(surveys, listed)
    if not surveys:
        return (), {}
    where = common_folder(survey.source for survey in surveys)
    legend = Legend(*name_values(seen, listed, ignore, where, findings), by_index)
    _report(surveys, legend, findings)
    return legend.classes, {
        sample.path: sample for sample in _each(partial(_sample, legend), surveys, findings)
    }


def is_photo(path: Path) -> bool:
    """Whether a file has too many shades, and too little that is level, to be even a blurred mask."""
    image = open_mask(path)
    counts = count_values(image)
    return (counts is None or _is_smoothed(image, counts)) and blur.level_colours(image) is None


def _each(work: Callable[[_Item], _Result], items: list[_Item], findings: Findings) -> Iterator[_Result]:
    """Work in threads, leaving out the items that are at fault."""

    def attempt(item: _Item) -> _Result | FovealError:
        try:
            return work(item)
        except FovealError as fault:
            return FovealError(*fault.args)  # without its traceback, which holds the pixels

    batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
    for results in map_ahead(lambda batch: list(map(attempt, batch)), batches, min(cores(), 4)):
        for result in results:
            if isinstance(result, FovealError):
                findings.leave_out(result)
            else:
                yield result


def _survey(picture: Path, entry: Entry) -> _Survey:
    size, orientation = picture_header(picture)
    decode = entry.decode or partial(open_mask, entry.source)
    image = decode()
    counts, palette = count_values(image), {}
    if counts and image.mode == "P":
        colours = _palette(bytes(image.getpalette() or ()))
        palette = {index: colours.get(index, index) for index in counts}
    if counts is None or image.format == "JPEG" or _is_smoothed(image, counts):
        if (level := blur.level_colours(image)) is None:
            raise _too_blurred(entry.source)
        bright = bool(np.asarray(image.convert("RGB")).min(axis=2).max() > WHITE // 2)
        survey = _Survey(picture, entry.source, decode, size, level, {}, True, bright)
    else:
        survey = _Survey(picture, entry.source, decode, size, counts, palette, False)
    _fit(survey, Size(*image.size), orientation)
    return survey


@lru_cache(maxsize=8)
def _palette(channels: bytes) -> dict[Value, Value]:
    return {at // 3: as_value(list(channels[at : at + 3])) for at in range(0, len(channels), 3)}


def _is_smoothed(image: Image.Image, counts: Collection[Value]) -> bool:
    if image.mode not in ("L", "RGB") or len(counts) <= _MANY_VALUES:
        return False
    return len(blur.solid_values(image)) < len(counts) / 2


def _fit(survey: _Survey, stored: Size, orientation: int) -> None:
    size, name = survey.size, survey.picture.name
    found = f"is {stored.width}x{stored.height}, but upright {name} is {size.width}x{size.height}"
    turned = Size(stored.height, stored.width)
    if stored == size or (turned != size and same_proportions(stored, size)):
        survey.resized = stored != size
        if survey.resized:
            survey.warning = f"{found}; it is resized to match"
        elif orientation > 1 and (orientation < 5 or turned == size):
            survey.warning = f"is taken as drawn on the upright {name}, which its EXIF tag turns or mirrors"
    elif orientation >= 5 and same_proportions(turned, size):
        survey.orientation, survey.resized = orientation, turned != size
        survey.warning = f"{found}; it is turned as the picture's EXIF tag turns the picture"
    else:
        raise FovealError(survey.source, f"{found}, so it can't be placed", "Export it at the picture's size")


def _settle_palettes(surveys: list[_Survey], listed: ClassList | None, findings: Findings) -> bool:
    """Whether palette indices are the classes. If their colours are, the counts are made to say so."""
    indexed = [survey for survey in surveys if survey.palette]
    pairs = {pair for survey in indexed for pair in survey.palette.items()}
    colours = {colour for _, colour in pairs}
    others = {value for survey in surveys if not survey.palette for value in survey.counts}
    varies = len(dict(pairs)) < len(pairs)  # an optimiser gives each file a palette of its own
    is_named = listed is not None and bool(listed.colours) and colours <= listed.colours.keys()
    is_shared = bool(colours & others - {0}) or any(isinstance(value, tuple) for value in others)
    is_binary = colours == {0, WHITE} and len(pairs) == 2
    if not (varies or is_named or is_shared or is_binary):
        return True
    if varies and not is_named and not colours <= {0, WHITE}:
        findings.warn(indexed[0].source.parent, "its masks' palettes differ, so colours tell the classes")
    for survey in indexed:
        counts: Counter[Value] = Counter()
        for index, count in survey.counts.items():
            counts[survey.palette[index]] += count
        survey.counts = counts
    return False


def _find_smoothed(surveys: list[_Survey], listed: ClassList | None) -> None:
    """Mark as blurred the masks whose few extra values are, in the whole set, only blends along edges."""
    named = {*listed.numbers, *listed.colours} if listed else set()
    best: dict[Value, _Survey] = {}
    for survey in filter(lambda survey: not survey.blurred, surveys):
        for value, count in survey.counts.items():
            if value not in best or count > best[value].counts[value]:
                best[value] = survey
    brightest = {value: max(as_colour(value)) for value in best}
    if not any(brightest[value] >= blur.NOISE and value != WHITE for value in best.keys() - named):
        return  # class numbers, however thin their regions
    if max(brightest.values()) > WHITE:
        return
    level = {value for survey in surveys if survey.blurred for value in survey.counts}
    examples = {survey.source: survey for survey in best.values()}.values()
    solid = named.union(*(blur.solid_values(survey.decode()) for survey in examples))
    thin = best.keys() - solid
    mixed = thin if len(thin) > 2 * _MANY_VALUES else blur.blends(thin, {*best, *level})
    if level or len(mixed) >= max(2, len(best) - len(mixed)):
        for survey in surveys:
            if not survey.blurred and not mixed.isdisjoint(survey.counts):
                survey.counts = {value: count for value, count in survey.counts.items() if value not in mixed}
                survey.blurred = survey.bright = True


def _values(surveys: list[_Survey], listed: ClassList | None) -> dict[Value, Path]:
    """The values that stand for classes, each with a mask that holds it."""
    seen = {value: survey.source for survey in surveys[::-1] if not survey.blurred for value in survey.counts}
    if not (blurred := [survey for survey in surveys if survey.blurred]):
        return seen
    examples = {value: survey.source for survey in blurred for value in survey.counts}
    named = listed.colours if listed else {}
    found = blur.true_colours([survey.counts for survey in blurred], [*seen, *named])
    if len({*seen, *found}) < 2 and any(survey.bright for survey in blurred) and not named:
        found.append(WHITE)  # lines so fine that none is white for long
    found += named if blur.can_snap(named) else ()
    return {value: examples.get(value, blurred[0].source) for value in found} | seen


def _too_blurred(mask: Path) -> FovealError:
    return FovealError(
        mask, "its colours are too blurred, too many or too alike to tell classes by", _LOSSLESS
    )


def _report(surveys: list[_Survey], legend: Legend, findings: Findings) -> None:
    for survey in filter(lambda survey: survey.warning, surveys):
        findings.warn(survey.source, survey.warning)
    if blurred := [survey.source for survey in surveys if survey.blurred]:
        found = f"has blurred colours, which are snapped to the classes ({len(blurred)} masks are so)"
        findings.warn(blurred[0], f"{found}. {_LOSSLESS}")
    held = {frozenset(survey.counts): survey.source for survey in surveys}
    is_mixed = legend.places.keys() == {0, 1, WHITE} and not any(values >= {1, WHITE} for values in held)
    if is_mixed and (mask := held.get(frozenset({0, WHITE}))):
        findings.warn(mask, "holds 0 and 255 where other masks hold 0 and 1; its 255 is ignored, not a class")


def _sample(legend: Legend, survey: _Survey) -> Sample:
    regions = MaskFile(survey.decode, legend, survey.size, survey.orientation, survey.blurred)
    if survey.blurred or survey.resized:
        regions.areas = regions.read().areas
    else:
        areas: Counter[int] = Counter()
        for value, count in survey.counts.items():
            areas[legend.places[value]] += count
        regions.areas = {legend.classes[place]: areas[place] for place in sorted(areas) if place != IGNORED}
    return Sample(survey.picture, survey.size, _NO_OBJECTS, regions)
