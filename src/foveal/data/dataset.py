"""The one representation that every format is read into."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from foveal.core.pictures import Size
from foveal.core.results import Objects


@dataclass(frozen=True, eq=False)
class Sample:
    """A picture on disk, its upright size and its labels."""

    path: Path
    size: Size
    objects: Objects


@dataclass(frozen=True)
class Problem:
    """Something that was repaired (a warning) or that could not be used (an error)."""

    severity: Literal["warning", "error"]
    path: str
    message: str


@dataclass(frozen=True)
class Dataset:
    """Labelled pictures by split. Splits keep their names on disk; a set without any has one, `all`."""

    root: Path
    task: str
    format: str
    classes: tuple[str, ...]
    splits: dict[str, tuple[Sample, ...]]
    problems: tuple[Problem, ...]
