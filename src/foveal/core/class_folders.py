"""What the folders that files lie in say of their classes and splits: `train/cat/` or `cat/train/`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from foveal.core.naming import LAYOUT_FOLDERS, is_split, role


class Place(NamedTuple):
    split: str | None
    label: str | None
    below: tuple[str, ...]
    """Any folders between the class's and the file."""


def class_folders(files: Iterable[Path], root: Path) -> dict[Path, Place]:
    """The place of each folder, in or under `root`, that holds any of the files."""
    parts = {folder: folder.relative_to(root).parts for folder in {file.parent for file in files}}
    # `fish_test` is a split beside `fish_train`, but `test_tubes` beside `beakers` is a class.
    outer = {each[0] for each in parts.values() if each[1:]}
    loose = {name for name in outer if role(name)} if len(set(map(role, outer)) - {None}) > 1 else set()
    among_classes = {each[:-1] for each in parts.values() if each and not is_split(each[-1])}

    def divide(names: tuple[str, ...]) -> tuple[str | None, list[str]]:
        splits = [name for name in names if is_split(name) or name in loose]
        rest = [name for name in names if name not in splits]
        if names and names[-1].lower() == "train" and names[:-1] in among_classes:  # beside `bus` and `car`
            rest.append(splits.pop())
        return splits[-1] if splits else None, rest

    divided = {folder: divide(names) for folder, names in parts.items()}
    # Stray files at the top, or a folder of unlabelled ones, say nothing of how deep the classes lie.
    wrappers = _wrappers([rest for _, rest in divided.values() if rest])
    return {
        folder: Place(
            split,
            rest[wrappers] if rest[wrappers:] else None,
            tuple(name for name in rest[wrappers + 1 :] if name.lower() not in LAYOUT_FOLDERS),
        )
        for folder, (split, rest) in divided.items()
    }


def _wrappers(folders: list[list[str]]) -> int:
    """How many outer folders hold everything, as an archive's does, and so name no class."""
    count = 0
    while any(parts[count + 1 :] for parts in folders) and all(
        parts[count : count + 1] in ([], max(folders, key=len)[count : count + 1]) for parts in folders
    ):
        count += 1
    return count
