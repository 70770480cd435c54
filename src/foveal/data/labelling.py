"""What a format's reader hands over: labels as written, before pairing and repair."""

from dataclasses import dataclass, field
from pathlib import Path

from foveal.core.results import Objects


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

    @property
    def group(self) -> Path:
        """What this entry was written with: its folder of label files, or the one file."""
        return self.source.parent if self.picture is None else self.source


@dataclass(frozen=True)
class Listing:
    """The pictures of a split, as `source` writes them, relative to `base`."""

    split: str
    source: Path
    base: Path
    pictures: list[str]


@dataclass(frozen=True)
class Labelling:
    """All the labels of a set."""

    entries: list[Entry]
    classes: list[str] = field(default_factory=list)
    """In the data's own order, if it has one."""
    listings: list[Listing] = field(default_factory=list)
    description: Path | None = None
    """The file that describes the whole set, if one does."""
