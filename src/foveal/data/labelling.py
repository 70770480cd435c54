"""What a format's reader hands over: labels as written, before pairing and repair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from PIL import Image

from foveal.core.pictures import Colour
from foveal.core.results import Objects
from foveal.core.shapes import Shape
from foveal.data.files.folder import Listing

Value: TypeAlias = int | Colour
"""What a mask's pixel holds. A grey is always its number, the same in a grey file and in an RGB one."""


class Drawn(NamedTuple):
    """One object as a file gives it."""

    name: str
    box: Sequence[float]
    shape: Shape | None = None
    difficult: bool = False
    crowd: bool = False

    @classmethod
    def of(cls, name: str, shape: Shape) -> "Drawn":
        return cls(name, shape.box, shape)


def gathered(drawn: Sequence[Drawn]) -> tuple[Objects, tuple[Shape | None, ...]]:
    """An entry's `objects` and `shapes`."""
    names, boxes, shapes, difficult, crowd = zip(*drawn, strict=True) if drawn else ((),) * 5
    return Objects.of(boxes, names, difficult=difficult, crowd=crowd), shapes


def as_name(written: object) -> str:
    """A class's name. Raises `ValueError` if there is none."""
    if isinstance(written, str | int) and (name := str(written).replace("\0", "").strip()):
        return name
    raise ValueError(f"found {written!r:.40}, expected a class's name")


@dataclass(frozen=True, eq=False)
class Entry:
    """The labels of one picture."""

    source: Path
    """The label file."""
    objects: Objects
    picture: str | None = None
    """The picture's path, in a file that labels many. Otherwise the picture is named like `source`."""
    stated_name: str = ""
    """The picture's name in a file that labels one. It goes stale when files are renamed, so comes second."""
    stated_size: tuple[float, float] = (0, 0)
    """The width and height that the file gives, or 0."""
    fractions: bool = False
    """Whether boxes are in fractions of the picture's sides, not pixels."""
    shapes: tuple[Shape | None, ...] = ()
    """Each object's outline, if it has one, in a format that can give them."""
    mask_of: Path | None = None
    """The picture, if `source` is its mask."""
    decode: Callable[[], Image.Image] | None = None
    """What makes the mask, if there is more to that than opening `source`."""
    split: str = ""
    """The picture's split, if the format knows better than its folders' names."""

    @property
    def group(self) -> Path:
        """What this entry was written with: its folder of label files, or the one file."""
        return self.source.parent if self.picture is None else self.source


@dataclass(frozen=True)
class ClassList:
    """The names that `source` gives to the numbers in masks, and perhaps to their colours."""

    source: Path
    numbers: dict[Value, str] = field(default_factory=dict)
    colours: dict[Value, str] = field(default_factory=dict)
    numbered: bool = False
    """Whether the numbers are written out, and not just the order of the lines."""


@dataclass(frozen=True)
class Labelling:
    """All the labels of a set."""

    entries: list[Entry]
    classes: list[str] = field(default_factory=list)
    """In the data's own order, if it has one."""
    listings: list[Listing] = field(default_factory=list)
    description: Path | None = None
    """The file that describes the whole set, if one does."""
    class_list: ClassList | None = None
