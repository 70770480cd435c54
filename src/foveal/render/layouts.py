"""Finding meshes, and what their folders say of their classes, splits and axes."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from foveal.core.class_folders import Place, class_folders
from foveal.core.errors import FovealError
from foveal.core.files import walk
from foveal.core.naming import is_split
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
    places, taxonomy = class_folders(paths, root), cache(_read_taxonomy)
    return [_describe(path, path.relative_to(root), places[path.parent], taxonomy) for path in paths]


def _describe(path: Path, within: Path, place: Place, taxonomy: Callable[[str], dict[str, str]]) -> Source:
    name, split = within.as_posix(), place.split
    # The whole path counts, so that one mesh of a collection stands as it does among the rest.
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (resolving links would lose the layout)
    if shapenet := _SHAPENET.fullmatch(whole.as_posix()):
        label = taxonomy(shapenet["root"]).get(shapenet["synset"], shapenet["synset"])
        return Source(path, name, shapenet["model"], label, split, "y")
    is_modelnet = is_split(whole.parent.name) and re.fullmatch(
        rf"{re.escape(whole.parent.parent.name)}_\d{{4}}", path.stem
    )
    known = FORMATS.get(path.suffix.lower())
    up = known.up if known and not is_modelnet else "z"
    return Source(path, name, path.stem, place.label, split, up)


def _read_taxonomy(folder: str) -> dict[str, str]:
    """The first of each synset's names, or none if the folder has no taxonomy."""
    if not (path := Path(folder, _TAXONOMY_NAME)).is_file():
        return {}
    try:
        return {row["synsetId"]: row["name"].split(",")[0].strip() for row in json.loads(path.read_bytes())}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"is not a list of ShapeNet's synsets ({type(error).__name__}: {error})"
        raise FovealError(path, cause, "Restore it, or remove it to name classes by number") from error
