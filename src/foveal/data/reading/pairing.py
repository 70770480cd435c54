"""Finding the picture that a label or a list means, without guessing."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

from foveal.core.errors import FovealError
from foveal.core.naming import LAYOUT_FOLDERS, PICTURE_FOLDERS, Role, role, split_in
from foveal.data.files.folder import Folder, stem
from foveal.data.findings import Findings
from foveal.data.labelling import Entry

_Key: TypeAlias = tuple[str, ...]

_MASK_FOLDERS = {"SegmentationClass", "SegmentationObject"}


class Mention(NamedTuple):
    """A picture's path as someone wrote it, perhaps on another computer, and its name if that is known."""

    written: str
    name: str = ""


class PictureIndex:
    """A set's pictures by path. Suffixes, case, and folders such as `images` and `labels` don't count."""

    def __init__(self, folder: Folder) -> None:
        self._top = folder.top
        self._pictures = folder.pictures

    def locate(self, mentions: Sequence[Mention], base: Path, split: str = "") -> list[list[Path]]:
        """The pictures that each mention may mean, given that all were written together.

        If any lies where it is said to, relative to `base`, the others are missing. Only when none does
        have the files been moved, and then the longest ending that a path shares with a picture decides.
        """
        found = [self._by_path.get(_key(os.path.join(base, written)), []) for written, _ in mentions]  # noqa: PTH118
        if not any(found):
            found = [self._by_ending(written) for written, _ in mentions]
        return [
            pictures if len(pictures) < 2 else self._narrowed(pictures, mention, base, split)
            for pictures, mention in zip(found, mentions, strict=True)
        ]

    @cached_property
    def _by_path(self) -> dict[_Key, list[Path]]:
        by_path = defaultdict(list)
        for picture in self._pictures:
            by_path[_key(str(picture))].append(picture)
        return by_path

    @cached_property
    def _endings(self) -> dict[_Key, list[Path]]:
        endings: dict[_Key, list[Path]] = defaultdict(list)
        for key, pictures in self._by_path.items():
            for start in range(len(key)):
                endings[key[start:]] += pictures
        return endings

    def _by_ending(self, written: str) -> list[Path]:
        key = _key(written)
        pictures = next(filter(None, (self._endings.get(key[start:]) for start in range(len(key)))), [])
        # Splits often number their pictures alike, and val/1.txt never labels train/1.jpg.
        meant = role(split_in(key[-3:-1]) or "")
        return [picture for picture in pictures if meant is None or self._role(picture) in (meant, None)]

    def _narrowed(self, pictures: list[Path], mention: Mention, base: Path, split: str) -> list[Path]:
        clues: tuple[Callable[[Path], int], ...] = (
            lambda picture: bool(split) and split in picture.parts,
            lambda picture: bool(split) and self._role(picture) == role(split),
            lambda picture: sum(parent in picture.parents for parent in (base, *base.parents)),
            lambda picture: picture.parent == base,
            lambda picture: picture.parent.name.lower() in PICTURE_FOLDERS,
            lambda picture: picture.name == (mention.name or _parts(mention.written)[-1]),
            lambda picture: picture.stem == stem(_parts(mention.written)[-1]),
        )
        scores = [[clue(picture) for clue in clues] for picture in pictures]
        best = max(scores)
        return [picture for picture, score in zip(pictures, scores, strict=True) if score == best]

    def _role(self, picture: Path) -> Role | None:
        return role(split_in(picture.parts[len(self._top.parts) : -1]) or "")


def pair(entries: Iterable[Entry], index: PictureIndex, findings: Findings) -> dict[Path, list[Entry]]:
    """Each labelled picture with its entries. An entry with no picture, or with several, is reported."""
    groups, paired = defaultdict(list), defaultdict(list)
    for entry in entries:
        if entry.mask_of:
            paired[entry.mask_of].append(entry)
        else:
            groups[entry.group].append(entry)
    for members in groups.values():
        for entry, pictures in zip(members, _candidates(members, index), strict=True):
            named = entry.picture or entry.source.stem
            if len(pictures) == 1:
                paired[pictures[0]].append(entry)
            elif pictures:
                cause = f"the labels of {named} could belong to {pictures[0]} or to {pictures[1]}"
                findings.leave_out(FovealError(entry.source, cause, "Rename or remove one of them"))
            else:
                findings.warn(entry.source, f"found no picture named {named}; its labels are left out")
    return dict(paired)


def report_unlabelled(folder: Folder, labelled: Collection[Path], findings: Findings) -> None:
    in_use = {picture.parent for picture in labelled}
    unlabelled = defaultdict(list)
    for picture in folder.pictures:
        if picture not in labelled:
            unlabelled[picture.parent].append(picture)
    for directory, pictures in unlabelled.items():
        if directory in in_use:
            for picture in pictures:
                findings.warn(picture, "has no usable labels and is left out")
        elif directory.is_relative_to(folder.given) and directory.name not in _MASK_FOLDERS:
            findings.warn(directory, f"has no labels for any picture; {len(pictures)} left out")


def _candidates(group: list[Entry], index: PictureIndex) -> list[list[Path]]:
    source = group[0].source
    if group[0].picture is not None:
        split = split_in((source.parent.name, source.stem.removeprefix("instances_")), loosely=True)
        return index.locate([Mention(entry.picture or "") for entry in group], source.parent, split or "")
    mentions = [Mention(str(entry.source.with_suffix("")), entry.stated_name) for entry in group]
    if any(found := index.locate(mentions, source.parent)):
        return found
    return index.locate([Mention(str(source.parent / entry.stated_name)) for entry in group], source.parent)


def _parts(written: str) -> list[str]:
    return os.path.normpath(written.replace("\\", "/")).split(os.sep)  # noqa: PTH206


def _key(written: str) -> _Key:
    # macOS stores accents apart from their letters, and label files don't.
    *folders, name = _parts(unicodedata.normalize("NFC", written).casefold())
    return (*_telling(tuple(folders)), stem(name))


@cache
def _telling(folders: _Key) -> _Key:
    return tuple(folder for folder in folders if folder not in LAYOUT_FOLDERS)
