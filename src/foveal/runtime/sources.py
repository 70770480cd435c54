"""The pictures that a user points at, and where the drawing of each goes."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.core.files import is_within, walk
from foveal.core.pictures import is_picture, is_replaceable
from foveal.render.formats import is_mesh


def find_pictures(sources: Sequence[Path], *, meshes: bool = False) -> dict[Path, Path]:
    """Each picture, once, with its path within the folder given, or its name if it was given itself."""
    pictures = {}
    for source in sources:
        if source.is_file():
            pictures[source] = Path(source.name)
        elif not source.is_dir():
            raise FovealError(source, "no such file or folder", "Give a picture or a folder of pictures")
        elif inside := [path for path in walk(source) if is_picture(path) or (meshes and is_mesh(path))]:
            pictures |= {path: path.relative_to(source) for path in inside}
        else:
            raise FovealError(source, "holds no pictures", "Give a folder of JPEG, PNG or similar files")
    return pictures


def drawing_paths(pictures: dict[Path, Path], sources: Sequence[Path], out: Path) -> dict[Path, Path]:
    """A file under `out` for each of `find_pictures`: never the same for two, and never a user's own."""
    for source in sources:
        if is_within(out, source) or (source.is_file() and out.resolve() == source.parent.resolve()):
            cause = f"is among the pictures, with {source}, where Foveal writes nothing"
            raise FovealError(out, cause, "Give another folder with --out")
    wanted = {
        picture: out / (name if name.suffix.lower() in {".jpg", ".jpeg", ".png"} else f"{name}.jpg")
        for picture, name in pictures.items()
    }
    return distinct_paths(wanted, is_replaceable)


def distinct_paths(wanted: dict[Path, Path], is_free: Callable[[Path], bool]) -> dict[Path, Path]:
    """The path that each picture wants, numbered where it isn't free, or is a picture's or another's."""
    # Names are compared without case, as Windows and macOS do.
    taken = {str(picture.resolve()).casefold() for picture in wanted}
    paths = {}
    for picture, first in wanted.items():
        paths[picture] = next(
            path for path in numbered(first) if str(path.resolve()).casefold() not in taken and is_free(path)
        )
        taken.add(str(paths[picture].resolve()).casefold())
    return paths


def numbered(first: Path) -> Iterator[Path]:
    """`dog.jpg`, `dog-2.jpg`, and so on."""
    return itertools.chain([first], (first.with_stem(f"{first.stem}-{n}") for n in itertools.count(2)))
