"""What the names of folders and files usually mean."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["train", "val", "trainval", "test"]

PICTURE_FOLDERS = frozenset({"images", "image", "img", "imgs", "jpegimages", "pictures", "photos"})
LABEL_FOLDERS = frozenset({"labels", "label", "annotations", "annotation", "ann", "anns", "xml", "xmls"})
LAYOUT_FOLDERS = PICTURE_FOLDERS | LABEL_FOLDERS
PICTURE_WORDS = PICTURE_FOLDERS | {"jpeg", "jpg", "png", "rgb", "dir"}
MASK_WORDS = (LABEL_FOLDERS - {"xml", "xmls"}) | {
    *("mask", "masks", "gt", "gts", "groundtruth", "truth", "annot", "annots", "lbl", "trimap", "trimaps"),
    *("seg", "segs", "segmap", "segmaps", "segmentation", "segmentations", "semantic"),
}

_SPELLINGS: dict[str, Role] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validate": "val",
    "validation": "val",
    "trainval": "trainval",
    "test": "test",
    "testing": "test",
}
_FILLERS = LAYOUT_FOLDERS | {"coco", "data", "dataset", "dev", "instances", "obj", "set", "split", "zip"}


@cache
def role(name: str) -> Role | None:
    """What a split of this name is for: `valid`, `Val2017` and `fish_validation` are all "val"."""
    roles = {_SPELLINGS[word] for word in _words(name) if word in _SPELLINGS}
    if roles == {"train", "val"}:
        return "trainval"
    return roles.pop() if len(roles) == 1 else None


@cache
def is_split(name: str) -> bool:
    """Whether a name can mean nothing but a split, as `test_set` does and `test_tubes` doesn't."""
    return role(name) is not None and all(word in _SPELLINGS or word in _FILLERS for word in _words(name))


def is_part_of_a_set(folder: str) -> bool:
    return folder.lower() in LAYOUT_FOLDERS or is_split(folder)


@cache
def folder_words(name: str) -> tuple[str, ...]:
    """The words and numbers in a folder's name, `trainannot` being two."""
    name = re.sub(r"(?i)ground[-_ ]truths?", "truth", name)
    name = re.sub(
        rf"(?i)^({'|'.join(_SPELLINGS)})(?=({'|'.join(MASK_WORDS | PICTURE_WORDS)})$)", r"\1 ", name
    )
    return (*_words(name), *re.findall(r"\d+", name))


def says_kind(folder: str) -> bool:
    """Whether a name speaks of pictures, of masks or of a split."""
    return is_split(folder) or not (MASK_WORDS | PICTURE_WORDS).isdisjoint(folder_words(folder))


def is_plain_folder(name: str) -> bool:
    """Whether a name says only what kind of files a folder holds, or of which split."""
    known = _FILLERS | MASK_WORDS | PICTURE_WORDS | {"class", *_SPELLINGS}
    return bool(words := folder_words(name)) and all(word in known or word.isdecimal() for word in words)


def split_in(parts: Sequence[str], *, loosely: bool = False) -> str | None:
    """The innermost part of a path that names a split; failing that and `loosely`, that mentions one."""
    names = [part for part in parts if is_split(part)] or [part for part in parts if loosely and role(part)]
    return names[-1] if names else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
