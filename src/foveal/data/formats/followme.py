"""Follow Me: `images/` and `masks/` as the simulator's scripts name them, with three sets to test on."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.masks import BACKGROUND
from foveal.data.files.folder import Folder
from foveal.data.findings import Findings
from foveal.data.formats import masks
from foveal.data.labelling import ClassList, Labelling, Value
from foveal.data.masks.pairing import Candidates
from foveal.data.masks.values import open_mask

EXPECTED = "the Follow Me layout"

HERO = "hero"
CLASSES = (BACKGROUND, "person", HERO)
SETS = ("following_images", "patrol_non_targ", "patrol_with_targ")
SETS_WITH_HERO = (SETS[0], SETS[2])

_COLOURS: dict[Value, str] = dict(zip([(255, 0, 0), (0, 255, 0), (0, 0, 255)], CLASSES, strict=True))
_TEST_FOLDERS = {"sample_evaluation_data", *SETS}
_NAME = re.compile(r"(?P<run>.*?)_*(?P<kind>cam1|mask)_(?P<frame>\d{5}.*)")


def read(folder: Folder, findings: Findings) -> Labelling | None:
    found = masks.find(folder, _match)
    if not any(found.values()) or not any(map(_is_one_hot, list(found)[:10])):
        return None
    entries = [
        entry if _TEST_FOLDERS.isdisjoint(entry.source.parts[-4:-2]) else replace(entry, split="test")
        for entry in masks.entries(found, folder, findings)
    ]
    return Labelling(entries, class_list=class_list(folder))


def class_list(folder: Folder) -> ClassList:
    return ClassList(folder.given, dict(enumerate(CLASSES)), dict(_COLOURS), numbered=True)


def _match(files: Collection[Path]) -> Candidates:
    """`7_run7cam1_00600` has `7_run7_mask_00600`, or `7__mask_00600` without the run's name."""
    pictures, keys = defaultdict(list), {}
    for path in files:
        if name := _NAME.fullmatch(path.stem):
            home, folder, run = path.parts[:-2], path.parts[-2], name["run"]
            if (folder, name["kind"]) == ("masks", "mask"):
                keys[path] = home, run, name["frame"]
            elif (folder, name["kind"]) == ("images", "cam1"):
                for written in {run, run.partition("_")[0]}:
                    pictures[home, written, name["frame"]].append(path)
    return {mask: pictures.get(key, []) for mask, key in keys.items()}


def _is_one_hot(mask: Path) -> bool:
    with suppress(FovealError):
        colours = open_mask(mask).convert("RGB").getcolors() or []
        return any(colour in _COLOURS for _, colour in colours)
    return False
