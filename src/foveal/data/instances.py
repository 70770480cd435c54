"""Telling, from names, which pictures of a class are views of one and the same thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from foveal.core.class_folders import Place

# `mug_3` in `mug_3_1_42`, a ShapeNet id before a number, and `redmug` in `redmug_view7`. A date is no object.
_NUMBERED = re.compile(r"(?!(?:19|20)\d\d\D)(\D*\d{1,5}|[0-9a-f]{24,})[-_. ]\D*\d.*")
_WORDED = re.compile(r"(.+?)[-_. ]*(?:view|frame)[-_. ]?\d+.*", re.IGNORECASE)
_AUGMENTED = re.compile(r"\.rf\.\w+$")
_FEWEST_VIEWS = 1.5  # on average, for names to be taken as saying so


def instances(places: Mapping[Path, Place]) -> dict[Path, str]:
    """A name for the thing in each picture: its folder within its class's, or how its own name starts.

    Nothing is returned unless that gives most classes several things, each seen several times.
    """
    for name_of in (_by_folder, _by_name):
        named = {path: name for path, place in places.items() if (name := name_of(path, place))}
        things = defaultdict(set)
        for path, name in named.items():
            things[places[path].label].add((places[path].split, name))
        count = sum(map(len, things.values()))
        if (
            len(named) > len(places) / 2
            and len(named) >= _FEWEST_VIEWS * count
            and fmean(len(each) > 1 for each in things.values()) > 0.5
        ):
            return _qualified(named, places)
    return {}


def _by_folder(path: Path, place: Place) -> str:
    return "/".join(place.below[:1])


def _by_name(path: Path, place: Place) -> str:
    stem = _AUGMENTED.sub("", path.stem)
    return match[1] if (match := _WORDED.fullmatch(stem) or _NUMBERED.fullmatch(stem)) else ""


def _qualified(named: Mapping[Path, str], places: Mapping[Path, Place]) -> dict[Path, str]:
    """Where splits repeat the very names of files, each counts from 1, and a number tells nothing across."""
    files = Counter((places[path].label, places[path].below, path.name) for path in named)
    restarts = max(files.values()) > 1
    return {
        path: "/".join(filter(None, (places[path].split if restarts else None, places[path].label, name)))
        for path, name in named.items()
    }
