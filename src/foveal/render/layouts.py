"""Finding meshes, and what their folders say of their classes, splits and axes."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.files import walk
from foveal.core.naming import is_split, split_in
from foveal.render.formats import FORMAT_NAMES, FORMATS, is_mesh
from foveal.render.settings import Axis

_TAXONOMY_NAME = "taxonomy.json"
_SHAPENET = re.compile(
    r"(?P<root>.*/)(?P<synset>\d{8})/(?P<model>[^/]+)/(models/model_normalized|model)\.\w+"
)


@dataclass(frozen=True, slots=True)
class Source:
    """A mesh file, which is one object."""

    path: Path
    name: str
    """Its path within the collection, which no other object has."""
    title: str
    """What people call it."""
    label: str | None
    split: str | None
    up: Axis


def find_meshes(meshes: str | Path) -> list[Source]:
    """The mesh at a path, or all those under it, in a fixed order."""
    root = Path(meshes)
    try:
        if root.is_file():
            root, paths = root.parent, [root]
        else:
            paths = list(filter(is_mesh, walk(root)))
    except OSError as error:
        cause = f"can't be read ({error.strerror})"
        raise FovealError(error.filename or root, cause, "Give a mesh, or a folder of them") from error
    if not paths:
        raise FovealError(root, "holds no meshes", f"Give a folder with {FORMAT_NAMES} files")
    folders = {path.parent for path in paths}
    wrappers = _wrappers([_groups(folder.relative_to(root)) for folder in folders])
    taxonomy = cache(_read_taxonomy)
    return [_describe(path, path.relative_to(root), wrappers, taxonomy) for path in paths]


def _describe(path: Path, within: Path, wrappers: int, taxonomy: Callable[[str], dict[str, str]]) -> Source:
    name, split = within.as_posix(), split_in(within.parts[:-1])
    # The whole path counts, so that one mesh of a collection stands as it does among the rest.
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (resolving links would lose the layout)
    if shapenet := _SHAPENET.fullmatch(whole.as_posix()):
        label = taxonomy(shapenet["root"]).get(shapenet["synset"], shapenet["synset"])
        return Source(path, name, shapenet["model"], label, split, "y")
    is_modelnet = is_split(whole.parent.name) and re.fullmatch(
        rf"{re.escape(whole.parent.parent.name)}_\d{{4}}", path.stem
    )
    known = FORMATS.get(path.suffix.lower())
    groups = _groups(within.parent)[wrappers:]
    up = known.up if known and not is_modelnet else "z"
    return Source(path, name, path.stem, groups[0] if groups else None, split, up)


def _groups(folder: Path) -> list[str]:
    return [part for part in folder.parts if not is_split(part)]


def _wrappers(folders: list[list[str]]) -> int:
    """How many outer folders hold everything, as an archive's does, and so name no class."""
    count = 0
    while all(len(parts) > count + 1 and parts[count] == folders[0][count] for parts in folders):
        count += 1
    return count


def _read_taxonomy(folder: str) -> dict[str, str]:
    """The first of each synset's names, or none if the folder has no taxonomy."""
    if not (path := Path(folder, _TAXONOMY_NAME)).is_file():
        return {}
    try:
        return {row["synsetId"]: row["name"].split(",")[0].strip() for row in json.loads(path.read_bytes())}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"is not a list of ShapeNet's synsets ({type(error).__name__}: {error})"
        raise FovealError(path, cause, "Restore it, or remove it to name classes by number") from error
